"""A model's answer as it arrives, with its thinking kept apart."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager

from wireloom.pack import Context

OPEN, CLOSE = "<think>", "</think>"
QUIET_SECONDS = 1.5
"""How long a model may be silent before the node says that it is waiting."""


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
        self._held = ""
        self._state = "start"

    @property
    def text(self) -> str:
        return "".join(self._parts[False])

    @property
    def thinking(self) -> str:
        return "".join(self._parts[True]).strip()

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

    def add(self, fragment: str | None, *, thinking: bool = False) -> None:
        if not fragment:
            return
        self._stop_waiting()
        self._bytes += len(fragment.encode(errors="replace"))
        self._run.limits.check("reply_bytes", self._bytes, "the reply has {} bytes or more")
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
