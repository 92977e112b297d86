"""The engine's side of a worker. `child.py` is the other."""

import asyncio
import codecs
import contextlib
import os
import signal
import subprocess
import sys
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, Self

import wireloom
from wireloom.errors import NodeError
from wireloom.values.codec import Codec

_CHILD = Path(__file__).with_name("child.py")
_OUTPUT_KEPT = 2000

Listener = Callable[[str, Any], None]


class WorkerDied(NodeError):
    """The process ended in the middle of a request. `detail` is the last that it printed."""


def _exit_reason(code: int) -> str:
    if code >= 0:
        return f"exited with code {code}"
    if sys.platform != "win32" and code == -signal.SIGKILL:
        return "was killed, perhaps for using too much memory"
    return f"crashed ({signal.strsignal(-code)})"


class Worker(asyncio.SubprocessProtocol):
    """Runs a script's `handle(request, send)`, one request at a time.

    The script can import `wireloom.values` whatever its interpreter has installed. The process and
    its children die when a request is cancelled, and when the engine's process dies.
    """

    _transport: asyncio.SubprocessTransport

    def __init__(self) -> None:
        self.alive = True
        self._codec = Codec()
        self._partial: list[bytes] = []
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")
        self._output = ""
        self._reply: asyncio.Future[Any] | None = None
        self._listener: Listener | None = None
        self._lifeline: int | None = None
        self._guard = 0
        self._loop = asyncio.get_running_loop()
        self._exited = self._loop.create_future()

    @classmethod
    async def start(
        cls,
        script: Path,
        python: str = sys.executable,
        env: Mapping[str, str] | None = None,
        shared: Sequence[int] = (),
    ) -> Self:
        """`env` is added to the engine's. Except on Windows, it inherits the `shared` pipes."""
        worker, options, watched = cls(), dict[str, Any](), os.getpid()
        if sys.platform == "win32":
            options["creationflags"] = subprocess.CREATE_NEW_PROCESS_GROUP
        else:
            watched, worker._lifeline = os.pipe()
            options = {"pass_fds": [watched, *shared], "start_new_session": True}
        arguments = ["-P", "-X", "utf8", str(_CHILD), wireloom.__file__, str(script), str(watched)]
        try:
            await worker._loop.subprocess_exec(
                lambda: worker, python, *arguments, env={**os.environ, **(env or {})}, **options
            )
        except BaseException:
            worker._cut_lifeline()
            raise
        finally:
            if sys.platform != "win32":
                os.close(watched)
        return worker

    async def request(self, request: Any, listener: Listener | None = None) -> Any:
        """What `handle` returns. `listener` gets each `send(kind, data)`, and prints as "log"."""
        if not self.alive:
            raise WorkerDied("its process has ended.", self._output)
        self.send(request)
        self._reply, self._listener, self._output = self._loop.create_future(), listener, ""
        try:
            return await self._reply
        except asyncio.CancelledError:
            self.kill()
            raise
        finally:
            self._reply = self._listener = None

    def send(self, data: Any) -> None:
        """In the middle of a request, the script gets this from `send.receive()`."""
        self._requests.write(self._codec.dumps(data).encode() + b"\n")

    def kill(self) -> None:
        """End the process and all that it started."""
        if not self.alive:
            return
        import psutil

        self.alive = False
        with contextlib.suppress(psutil.Error):
            process = psutil.Process(self._transport.get_pid())
            for doomed in [process, *process.children(recursive=True)]:
                with contextlib.suppress(psutil.Error):
                    if doomed.pid != self._guard:
                        doomed.kill()
        self._cut_lifeline()

    async def close(self) -> None:
        """Let the process exit by itself, so that files it left open are flushed; else kill it."""
        self._requests.close()
        await asyncio.wait([self._exited], timeout=0.5)
        self.kill()
        await self._exited

    def _cut_lifeline(self) -> None:
        if self._lifeline is not None:
            os.close(self._lifeline)
            self._lifeline = None

    def connection_made(self, transport: Any) -> None:
        self._transport, self._requests = transport, transport.get_pipe_transport(0)

    def pipe_data_received(self, fd: int, data: Any) -> None:
        if fd == 2:
            self._hear("log", self._decoder.decode(data))
            return
        self._partial.append(data)
        if b"\n" in data:
            *lines, rest = b"".join(self._partial).split(b"\n")
            self._partial = [rest] if rest else []
            for line in lines:
                self._hear(*self._codec.loads(line.decode()))

    def _hear(self, kind: str, data: Any) -> None:
        if kind == "reply":
            if self._reply and not self._reply.done():
                self._reply.set_result(data)
        elif kind == "guard":
            self._guard = data
        else:
            if kind == "log":
                self._output = (self._output + data)[-_OUTPUT_KEPT:]
            if self._listener:
                self._listener(kind, data)

    def process_exited(self) -> None:
        self.alive = False
        self._cut_lifeline()
        # The last words may still be in the pipes, and a stray child may hold those open for ever.
        self._loop.call_later(0.2, self._transport.close)

    def connection_lost(self, exc: Exception | None) -> None:
        self._transport.close()
        self._exited.set_result(None)
        if self._reply and not self._reply.done():
            reason = _exit_reason(self._transport.get_returncode() or 0)
            self._reply.set_exception(WorkerDied(f"its process {reason}.", self._output.strip()))
