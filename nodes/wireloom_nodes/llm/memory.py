"""A conversation that has outgrown a model's context."""

from collections.abc import Awaitable, Callable
from typing import TypeVar

from wireloom.errors import NodeError, counted
from wireloom.pack import Context
from wireloom_nodes.clients.chat import FULL_CONTEXT, Message
from wireloom_nodes.llm.asker import Answer, said
from wireloom_nodes.llm.question import in_words

T = TypeVar("T")

_TASK = "Sum this up in a few sentences. Keep names, facts and decisions."


class Memory:
    """`messages` is all that was said. What a reader is shown keeps the one at `opening` and the
    latest ones, with a note that sums up those in between."""

    def __init__(
        self,
        run: Context,
        messages: list[Message],
        opening: int,
        ask: Callable[[list[Message]], Awaitable[Answer]],
    ) -> None:
        self._run, self.messages, self._opening, self._ask = run, messages, opening, ask
        self._gone, self._gist = 0, ""

    def shown(self) -> list[Message]:
        if not self._gone:
            return list(self.messages)
        left_out = self._gone - (self._opening < self._gone)
        note = f"[{counted(left_out, 'earlier message')} left out, to fit the context."
        note += f" In short: {self._gist}]" if self._gist else "]"
        kept = [self.messages[self._opening]] if self._opening < self._gone else []
        return [*kept, {"role": "user", "content": note}, *self.messages[self._gone :]]

    async def fitted(self, read: Callable[[list[Message]], Awaitable[T]]) -> T:
        """What `read` gives, once the conversation is short enough for it."""
        while True:
            try:
                return await read(self.shown())
            except NodeError as error:
                if error.detail != FULL_CONTEXT or not await self._make_room():
                    raise

    async def _make_room(self) -> bool:
        """Leave out the older half of what can go. The last message always stays."""
        may_go = [n for n in range(self._gone, len(self.messages) - 1) if n != self._opening]
        going = may_go[: (len(may_go) + 1) // 2]
        if not going:
            return False
        text = in_words(self.messages[number] for number in going)
        try:
            answer = await self._ask(said(f"{self._gist}\n\n{text}\n\n{_TASK}".strip()))
            self._gist = answer.text.strip()
            how = "a summary"
        except NodeError as error:
            if error.detail != FULL_CONTEXT:
                raise
            how = "a note with no summary"
        self._gone = going[-1] + 1
        self._run.log(
            f"The context is full. From here on, {how} stands in for "
            f"{counted(len(going), 'earlier message')}. The output `messages` keeps them all.\n"
        )
        return True
