"""The worker script that calls procs. It may run where only the standard library is installed."""

import contextlib
import importlib.util
import inspect
import linecache
import os
import sys
import threading
import traceback
import types
import typing
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from wireloom.errors import WireloomError

if TYPE_CHECKING:
    from wireloom_nodes.workers.child import Channel

# By path, because this file's own package may not be installed here.
_spec = importlib.util.spec_from_file_location(
    "conversion", Path(__file__).with_name("conversion.py")
)
assert _spec and _spec.loader
conversion = importlib.util.module_from_spec(_spec)
_spec.loader.exec_module(conversion)

_KEPT = 2048
_SHOWN_FRAMES = 6


class Loaded(NamedTuple):
    function: Callable[..., Any]
    hints: dict[str, Any]
    positional: list[inspect.Parameter]
    module: types.ModuleType


class Runner:
    """A proc's top level runs once per run and worker: heavy set-up is shared, yet never stale."""

    def __init__(self) -> None:
        self.compiled: dict[str, types.CodeType] = {}
        self.loaded: dict[tuple[str, str, str, float], Loaded] = {}
        self.place = (0.0, "")
        self.modules_checked = len(sys.modules)
        self.loop: Any = None
        self.count = 0
        sys.path.insert(0, "")

    def enter(self, run: float, folder: str) -> None:
        if (run, folder) != self.place:
            if len(sys.modules) != self.modules_checked:
                self.forget_neighbours()
            self.place, sys.path[0] = (run, folder), folder
            sys.path_importer_cache.pop(folder, None)
        os.chdir(folder)

    def forget_neighbours(self) -> None:
        """Modules beside the graph may have been edited, or belong to another graph."""
        beside = os.path.join(self.place[1], "")  # noqa: PTH118
        for name, module in list(sys.modules.items()):
            file = getattr(module, "__dict__", {}).get("__file__") or ""
            top = name.partition(".")[0]
            if file.startswith((f"{beside}{top}.py", f"{beside}{top}{os.sep}")):
                del sys.modules[name]
        self.modules_checked = len(sys.modules)

    def compile(self, code: str) -> types.CodeType:
        if code not in self.compiled:
            if len(self.compiled) >= _KEPT:
                del linecache.cache[self.compiled.pop(next(iter(self.compiled))).co_filename]
            self.count += 1
            name = f"<proc {self.count}>"
            linecache.cache[name] = (len(code), None, code.splitlines(keepends=True), name)
            self.compiled[code] = compile(code, name, "exec", dont_inherit=True)
        return self.compiled[code]

    def load(self, code: str, name: str, file: str | None) -> Loaded:
        key = (code, name, self.place[1], self.place[0])
        if key not in self.loaded:
            if len(self.loaded) >= _KEPT or (self.loaded and next(iter(self.loaded))[3] != key[3]):
                self.loaded.clear()
            # Dataclasses, pydantic and multiprocessing look their module up by name.
            module = sys.modules["proc"] = types.ModuleType("proc")
            module.__file__ = os.path.join(self.place[1], file or "proc.py")  # noqa: PTH118
            exec(self.compile(code), module.__dict__)
            function = getattr(module, name)
            self.loaded[key] = Loaded(function, _hints(function), _positional(function), module)
        sys.modules["proc"] = self.loaded[key].module
        return self.loaded[key]

    def call(self, loaded: Loaded, inputs: dict[str, Any]) -> Any:
        arguments = {}
        for name, value in inputs.items():
            try:
                arguments[name] = conversion.to_python(value, loaded.hints.get(name, Any))
            except Exception as error:
                raise Misfit(f"input '{name}': {conversion.explain(error)}") from None
        leading = [arguments.pop(one.name, one.default) for one in loaded.positional]
        result = loaded.function(*leading, **arguments)
        if isinstance(result, types.CoroutineType):
            import asyncio

            self.loop = self.loop or asyncio.new_event_loop()
            result = self.loop.run_until_complete(result)
        try:
            return conversion.to_wire(result)
        except (WireloomError, RecursionError) as error:
            raise Misfit(f"its result: {conversion.explain(error)}") from None


class Misfit(Exception):
    """A value that cannot be converted. The user's code is not at fault on any one line."""


def _hints(function: Callable[..., Any]) -> dict[str, Any]:
    hints = dict(getattr(function, "__annotations__", {}))
    if any(not isinstance(hint, type) for hint in hints.values()):
        try:
            return typing.get_type_hints(function)
        except NameError:  # imported only for type checking
            return {name: hint for name, hint in hints.items() if not isinstance(hint, str)}
    return hints


def _positional(function: Callable[..., Any]) -> list[inspect.Parameter]:
    if not getattr(getattr(function, "__code__", None), "co_posonlyargcount", 0):
        return []
    parameters = inspect.signature(function).parameters.values()
    return [one for one in parameters if one.kind is one.POSITIONAL_ONLY]


def _report(error: BaseException, file: str | None) -> tuple[str, str]:
    """The message, and the user's own lines that led to it."""
    if isinstance(error, Misfit):
        return str(error), ""
    frames = [
        one
        for one in traceback.extract_tb(error.__traceback__)
        if one.filename.startswith("<proc ")
    ]
    line = frames[-1].lineno if frames else getattr(error, "lineno", None)
    message = f"{type(error).__name__}: {error}".removesuffix(": ")
    if line:
        message += f" (line {line} of {file or 'its code'})"
    detail = [f"line {one.lineno}, in {one.name}: {one.line}" for one in frames[-_SHOWN_FRAMES:]]
    if isinstance(error, ModuleNotFoundError):
        detail += [
            "To have a package installed, begin the code with its name on PyPI:",
            "# /// script",
            f'# dependencies = ["{str(error.name).partition(".")[0]}"]',
            "# ///",
        ]
    return message, "\n".join(detail)


class Requests:
    """A proc's calls of other nodes. Its threads may have several under way at once."""

    def __init__(self, send: "Channel") -> None:
        self.open, self._send, self._count = True, send, 0
        self._replies: dict[int, tuple[bool, Any]] = {}
        self._changed, self._reading = threading.Condition(), False

    def __call__(self, call: Any, arguments: dict[str, Any]) -> tuple[bool, Any]:
        with self._changed:
            if not self.open:
                return False, "the proc that it was handed to has returned."
            number = self._count = self._count + 1
            self._send("call", [number, call, arguments])
            self._read_until(lambda: number in self._replies)
            return self._replies[number]

    def _read_until(self, satisfied: Callable[[], bool]) -> None:
        """One thread at a time reads, for all."""
        while not satisfied():
            if self._reading:
                self._changed.wait()
                continue
            self._reading = True
            self._changed.release()
            try:
                number, reply = self._send.receive()
            finally:
                self._changed.acquire()
                self._reading = False
                self._changed.notify_all()
            self._replies[number] = reply

    def close(self) -> None:
        with self._changed:
            self.open = False
            self._read_until(lambda: len(self._replies) == self._count)


_runner = Runner()


def handle(request: list[Any], send: "Channel") -> tuple[bool, Any] | None:
    """Sends each result but the last, which is the reply. None if the rest were taken back."""
    (*calls, last), variables, calling, tickets = request
    if variables is not None:
        os.environ.clear()
        os.environ.update(variables)
    if calling:
        requests = conversion.Callee.request = Requests(send)
        with contextlib.closing(requests):
            return _call(*last)
    for call in calls:
        result = _call(*call)
        sys.stdout.flush()
        send("result", result)
        try:
            os.read(tickets, 1)
        except BlockingIOError:
            return None
    return _call(*last)


def _call(
    code: str, function: str, inputs: dict[str, Any], run: float, folder: str, file: str | None
) -> tuple[bool, Any]:
    try:
        _runner.enter(run, folder)
        return True, _runner.call(_runner.load(code, function, file), inputs)
    except BaseException as error:
        return False, _report(error, file)
