"""The worker's main program: python child.py WIRELOOM_INIT SCRIPT LIFELINE.

LIFELINE is a pipe that closes when the engine dies, or on Windows its process id.
This may run in a proc's own environment, so it needs only the standard library.
"""

import importlib.util
import io
import os
import signal
import sys
import threading
from collections.abc import Callable
from types import ModuleType
from typing import Any, BinaryIO


def load_module(name: str, path: str) -> ModuleType:
    spec = importlib.util.spec_from_file_location(name, path)
    assert spec and spec.loader
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def die_with_engine(lifeline: int) -> int:
    """Returns the id of the process that keeps watch, if it takes one."""
    if sys.platform == "win32":
        import _winapi
        import subprocess

        def watch() -> None:
            engine = _winapi.OpenProcess(_winapi.SYNCHRONIZE, False, lifeline)
            _winapi.WaitForSingleObject(engine, _winapi.INFINITE)
            subprocess.run(["taskkill", "/F", "/T", "/PID", str(os.getpid())], check=False)

        threading.Thread(target=watch, daemon=True).start()
        return 0
    # A process, not a thread: user code stuck in C holds the GIL, and no thread would run.
    guard = os.fork()
    if guard == 0:
        os.closerange(0, 3)
        os.read(lifeline, 1)
        os.killpg(0, signal.SIGKILL)
    os.close(lifeline)
    return guard


class Printed(io.RawIOBase):
    """Sends what Python prints along the reply's own pipe, so that it arrives before the reply."""

    def __init__(self, send: Callable[[str, Any], None]) -> None:
        self._send, self._pid = send, os.getpid()

    def writable(self) -> bool:
        return True

    def fileno(self) -> int:
        return 2

    def write(self, data: Any) -> int:
        if os.getpid() != self._pid:
            return os.write(2, data)
        self._send("log", bytes(data).decode(errors="replace"))
        return len(data)


class Channel:
    """A script's `send`. In the middle of a request, `receive` gives what `Worker.send` sent."""

    def __init__(self, requests: BinaryIO, replies: BinaryIO) -> None:
        from wireloom.values.codec import Codec

        self._requests, self._replies = requests, replies
        self._codec, self._lock = Codec(), threading.Lock()

    def __call__(self, kind: str, data: Any) -> None:
        with self._lock:
            self._replies.write(self._codec.dumps((kind, data)).encode() + b"\n")
            self._replies.flush()

    def decode(self, line: bytes) -> Any:
        return self._codec.loads(line.decode())

    def receive(self) -> Any:
        return self.decode(self._requests.readline())


def main() -> None:
    package, script, lifeline = sys.argv[1:]
    guard = die_with_engine(int(lifeline))
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    load_module("wireloom", package)
    send = Channel(requests, replies)
    send("guard", guard)
    printed = io.TextIOWrapper(
        io.BufferedWriter(Printed(send)), "utf-8", "replace", "\n", line_buffering=True
    )
    sys.stdout = sys.stderr = printed
    sys.argv = [script]
    handle = load_module("wireloom_worker", script).handle
    for line in requests:
        reply = handle(send.decode(line), send)
        printed.flush()
        send("reply", reply)


if __name__ == "__main__":
    main()
