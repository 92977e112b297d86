"""Asking the completion worker without waiting for it."""

import functools
import json
import sys
from collections.abc import Callable

from PySide6.QtCore import QCoreApplication, QObject, QProcess, QTimer

from wireloom_editor.bridge import on_window_thread

_WORKER = ["-P", "-m", "wireloom_editor.code.completion_worker"]
_PATIENCE_MS = 30_000
Reply = Callable[[list[str]], object]


class _Completions(QObject):
    """One question is with the worker at a time. Of those that wait, only the latest is asked."""

    def __init__(self) -> None:
        super().__init__(QCoreApplication.instance())
        self._process = QProcess(self)
        self._process.setStandardErrorFile(QProcess.nullDevice())
        self._process.readyReadStandardOutput.connect(self._read)
        self._process.finished.connect(self._lost)
        self._patience = QTimer(self, singleShot=True, interval=_PATIENCE_MS)
        self._patience.timeout.connect(self._process.kill)
        self._asked: Reply | None = None
        self._waiting: tuple[bytes, Reply] | None = None

    def ask(self, question: bytes, reply: Reply) -> None:
        self._waiting = (question, reply)
        self._send()

    def _send(self) -> None:
        if self._waiting and not self._asked:
            if self._process.state() == QProcess.ProcessState.NotRunning:
                self._process.start(sys.executable, _WORKER)
            (question, self._asked), self._waiting = self._waiting, None
            self._process.write(question)
            self._patience.start()

    def _read(self) -> None:
        while self._process.canReadLine():
            names = json.loads(bytes(self._process.readLine().data()))
            reply, self._asked = self._asked, None
            self._patience.stop()
            if reply:
                reply(names)
        self._send()

    def _lost(self) -> None:
        self._asked = self._waiting = None

    def close(self) -> None:
        self._process.kill()
        self._process.waitForFinished()


@functools.cache
def _completions() -> _Completions:
    import atexit

    completions = _Completions()
    atexit.register(completions.close)
    return completions


def complete(code: str, line: int, column: int, reply: Reply, owner: QObject) -> None:
    """`line` counts from 1. There is no reply if a later question takes this one's place."""
    question = json.dumps([code, line, column]).encode() + b"\n"
    _completions().ask(question, on_window_thread(reply, owner))
