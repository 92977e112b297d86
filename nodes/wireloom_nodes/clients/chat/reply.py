"""A model's answer as it arrives, with its thinking kept apart."""

import asyncio
import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any

from wireloom.pack import Context
from wireloom.values import to_text

OPEN, CLOSE = "<think>", "</think>"
QUIET_SECONDS = 1.5
"""How long a model may be silent before the node says that it is waiting."""


def tool_call(function: Mapping[str, Any]) -> dict[str, Any]:
    """Its `name` and `arguments`. Those are an object, or else the text that is not one."""
    arguments = function.get("arguments") or {}
    if isinstance(arguments, str):
        with suppress(ValueError, RecursionError):
            arguments = json.loads(arguments.strip() or "{}")
    plain = arguments if isinstance(arguments, dict) else to_text(arguments)
    return {"name": str(function["name"]), "arguments": plain}


class Reply:
    """`ending` is "stop", "length" or the server's own word, and empty until the end is seen."""

    def __init__(self, run: Context, model: str) -> None:
        self._run, self._model = run, model
        self._timer: asyncio.TimerHandle | None = None
        self._said_waiting = False
        self._clear()

    def _clear(self) -> None:
        self.ending = ""
        self.input_tokens = self.output_tokens = self._bytes = 0
        self._parts: dict[bool, list[str]] = {False: [], True: []}
        self._calls: list[tuple[str, str, list[str]]] = []
        self._call_at: dict[int, int] = {}
        self._held = ""
        self._state = "start"

    @property
    def text(self) -> str:
        return "".join(self._parts[False])

    @property
    def thinking(self) -> str:
        return "".join(self._parts[True]).strip()

    @property
    def calls(self) -> list[dict[str, Any]]:
        return [
            {"id": id_, **tool_call({"name": name, "arguments": "".join(fragments)})}
            for id_, name, fragments in self._calls
        ]

    @contextmanager
    def arriving(self) -> Iterator[None]:
        """Around one try. Whatever an earlier try streamed is discarded."""
        if self._bytes:
            self._run.text(None)
        self._clear()
        self._timer = asyncio.get_running_loop().call_later(QUIET_SECONDS, self._say_waiting)
        try:
            yield
            self._emit(self._held, self._state == "thought")
        finally:
            self._stop_waiting()

    def _say_waiting(self) -> None:
        self._said_waiting = True
        self._run.status(f"waiting for {self._model}, which may be loading or busy")

    def _stop_waiting(self) -> None:
        if self._timer:
            self._timer.cancel()
        if self._said_waiting:
            self._run.status("")
        self._timer, self._said_waiting = None, False

    def drop(self) -> None:
        """The server could not read the model's tool call, so the reply counts as empty."""
        self._run.text(None)
        self._clear()
        self.ending = "stop"

    def _count(self, fragment: str) -> None:
        self._stop_waiting()
        self._bytes += len(fragment.encode(errors="replace"))
        self._run.limits.check("reply_bytes", self._bytes, "the reply has {} bytes or more")

    def add_call(self, part: Mapping[str, Any]) -> None:
        """A whole tool call or a fragment of one. Some servers omit or reuse `index`, so a new
        `id` starts a new call, and so does a name that comes with no `id`."""
        function, index = part.get("function") or {}, part.get("index") or 0
        id_, name = str(part.get("id") or ""), str(function.get("name") or "")
        arguments = function.get("arguments") or ""
        fragment = arguments if isinstance(arguments, str) else json.dumps(arguments)
        self._count(id_ + name + fragment)
        place = self._call_at.get(index)
        if place is None or (id_ != self._calls[place][0] if id_ else name):
            place = self._call_at[index] = len(self._calls)
            self._calls.append((id_, name, []))
        self._calls[place][2].append(fragment)

    def add(self, fragment: str | None, *, thinking: bool = False) -> None:
        if not fragment:
            return
        self._count(fragment)
        if thinking or self._state == "answer":
            self._emit(fragment, thinking)
        else:
            self._held = self._sort(self._held + fragment)

    def _sort(self, text: str) -> str:
        """Emit what is plainly thought or answer, and return what may be half of a tag.

        Only a tag that opens the reply counts, so an answer can speak of the tags.
        """
        if self._state == "start":
            if text.lstrip().startswith(OPEN):
                self._state, text = "thought", text.lstrip().removeprefix(OPEN)
            elif OPEN.startswith(text.lstrip()) and len(text) < 100:
                return text
            else:
                self._state = "answer"
        if self._state == "thought":
            thought, closed, text = text.partition(CLOSE)
            if not closed:
                start = thought.rfind("<")
                cut = start if start >= 0 and CLOSE.startswith(thought[start:]) else len(thought)
                self._emit(thought[:cut], True)
                return thought[cut:]
            self._emit(thought, True)
            self._state = "gap"
        if self._state == "gap" and (text := text.lstrip()):
            self._state = "answer"
        self._emit(text, False)
        return ""

    def _emit(self, text: str, thinking: bool) -> None:
        if text:
            self._parts[thinking].append(text)
            self._run.text(text, thinking=thinking)
