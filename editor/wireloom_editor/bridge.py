"""Between the window's thread and the others: the event inbox, and work done elsewhere."""

import concurrent.futures
import functools
import gc
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Coroutine
from typing import Any, TypeVar

import shiboken6
from PySide6.QtCore import QObject, Qt, QTimer, Signal

from wireloom.errors import WireloomError
from wireloom.events import Event
from wireloom.pack import Services

T = TypeVar("T")
Failed = Callable[[str], object]

TICK_MS = 33
_SLICE_SECONDS = 0.006


class Inbox(QObject):
    """Any thread may `put`. The window's thread gets the events a few milliseconds' worth at a
    time through `apply`, and then `drained`, so a burst costs one repaint and never a stall."""

    drained = Signal()

    def __init__(self, apply: Callable[[Event], object], parent: QObject) -> None:
        super().__init__(parent)
        self._events: deque[Event] = deque()
        self._apply, self.put, self._told = apply, self._events.append, 0.0
        self._timer = QTimer(self, interval=TICK_MS)
        self._timer.timeout.connect(self._drain)

    def __len__(self) -> int:
        return len(self._events)

    def open(self) -> None:
        self._timer.start(0)

    def close(self) -> None:
        self._timer.stop()
        self._events.clear()

    def _drain(self) -> None:
        events, until = self._events, time.perf_counter() + _SLICE_SECONDS
        while events and time.perf_counter() < until:
            self._apply(events.popleft())
        self._timer.setInterval(1 if events else TICK_MS)
        if not events or until - self._told > TICK_MS / 1000:
            self._told = until
            self.drained.emit()


class _Courier(QObject):
    sent = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.sent.connect(self._receive, Qt.ConnectionType.QueuedConnection)

    def _receive(self, call: Callable[[], object]) -> None:
        call()


_courier = functools.cache(_Courier)


def on_window_thread(call: Callable[..., object], owner: QObject | None) -> Callable[..., None]:
    """A function for any thread, which has `call` made on the window's while `owner` lives."""
    courier = _courier()

    def deliver(*arguments: Any) -> None:
        if owner is None or shiboken6.isValid(owner):
            call(*arguments)

    def send(*arguments: Any) -> None:
        if shiboken6.isValid(courier):
            courier.sent.emit(functools.partial(deliver, *arguments))

    return send


def _when_done(
    future: "concurrent.futures.Future[T]",
    done: Callable[[T], object],
    failed: Failed | None,
    owner: QObject | None,
) -> "concurrent.futures.Future[T]":
    def report(_: object) -> None:
        if future.cancelled():
            return
        try:
            result = future.result()
        except (WireloomError, OSError) as error:
            if failed:
                failed(str(error))
        else:
            done(result)

    future.add_done_callback(on_window_thread(report, owner))
    return future


def in_background(
    work: Callable[[], T],
    done: Callable[[T], object],
    failed: Failed | None = None,
    owner: QObject | None = None,
) -> "concurrent.futures.Future[T]":
    """Do `work` on a thread. Its result, or a user's error, comes back on the window's thread."""
    future: concurrent.futures.Future[T] = concurrent.futures.Future()

    def perform() -> None:
        if future.set_running_or_notify_cancel():
            try:
                future.set_result(work())
            except Exception as error:
                future.set_exception(error)

    _when_done(future, done, failed, owner)
    threading.Thread(target=perform, name="wireloom-editor", daemon=True).start()
    return future


def ask_engine(
    question: Callable[[Services], Coroutine[Any, Any, T]],
    done: Callable[[T], object],
    failed: Failed | None = None,
    owner: QObject | None = None,
) -> "concurrent.futures.Future[T]":
    """Like `in_background`, for a question to the services. Cancelling the future ends it."""
    from wireloom.runtime import shared_runtime

    return _when_done(shared_runtime().ask(question), done, failed, owner)


@functools.cache
def keep_window_responsive() -> None:
    """Tune the interpreter, once, for a window that shares it with a busy engine."""
    # Each call from Qt into Python waits this long for the engine to give up the lock.
    sys.setswitchinterval(0.0002)
    # A full collection walks every state of every run, so it must be rare.
    gc.set_threshold(2_000, 5, 200)
