"""A model and its tools, round by round, until there is an answer."""

from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from typing import Any, TypeVar

from wireloom.errors import CallFailed, NodeError, suggest
from wireloom.schemas import Schema
from wireloom.values import Call, to_text
from wireloom_nodes.clients.chat import Message, TooLong
from wireloom_nodes.llm.asker import Answer, Asker, Patience
from wireloom_nodes.llm.memory import Memory
from wireloom_nodes.llm.step import Replied
from wireloom_nodes.llm.structured import read_data
from wireloom_nodes.llm.tool import Tool, tools_of, unused
from wireloom_nodes.llm.written_calls import is_attempted_call, written_calls

_DECLINED = "it was skipped: a person declined it."

T = TypeVar("T")
ToolCall = dict[str, Any]


def _user(text: str) -> Message:
    return {"role": "user", "content": text}


class ToolLoop:
    """A model is first offered its tools in the server's own way. Where it has no such support,
    or does not make a call that it must, it chooses a tool and fills in the arguments in replies
    that are held to a schema. `added` are the calls and results, as messages."""

    def __init__(
        self, asker: Asker, messages: list[Message], calls: Sequence[Call], must_call: Sequence[str]
    ) -> None:
        self._asker, self._run = asker, asker.run
        lead = int(messages[0]["role"] == "system")
        self._system, self._memory = (
            messages[:lead],
            Memory(asker.run, messages[lead:], 0, asker.text),
        )
        self._tools = tools_of(calls)
        self._offered = dict(self._tools)
        self._due = [self._find(name) for names in must_call for name in _names_in(names)]
        self._all_required = self._tools.keys() == set(self._due)
        self._native = True
        self._patience = Patience(asker.run, asker.repairs)
        self._previous: list[tuple[ToolCall, str]] = []
        self._thoughts: list[str] = []
        self.added: list[Message] = []

    def _find(self, name: str) -> str:
        for tool in self._tools.values():
            if name in (tool.name, tool.call.name):
                return tool.name
        hint = suggest(name, self._tools, "Its tools are") or " Wire that node's `call` to `tools`."
        raise NodeError(f"`must_call` names '{name}', which is not among its tools.{hint}")

    @property
    def _messages(self) -> list[Message]:
        return [*self._system, *self._memory.shown(), *self.added]

    async def _fitted(self, ask: Callable[[], Awaitable[T]]) -> T:
        """A chat takes a turn again that did not fit the context, which would call its tools
        again. So once one has been called, a speaker makes room in the chat for itself."""
        in_chat = any(message.get("name") for message in self._memory.messages[:1])
        try:
            return await (self._memory.fitted(lambda _: ask()) if self.added and in_chat else ask())
        except TooLong as error:
            raise NodeError(str(error)) if self.added else error from None

    async def answer(
        self, schema: Schema | None, show_schema: bool, max_rounds: int | None, with_result: bool
    ) -> Answer:
        rounds, text = 0, ""
        while self._due or (self._offered and (max_rounds is None or rounds < max_rounds)):
            only_due = max_rounds is not None and rounds >= max_rounds
            calls, text = await self._fitted(partial(self._next_calls, only_due))
            if not calls:
                break
            rounds += 1
            self._run.limits.check("tool_rounds", rounds, "this is round {} of tool calls")
            succeeded, text = await self._make(calls, text), ""
            if succeeded and with_result and not self._due:
                text = "\n\n".join(result for _, result in self._previous)
                self._run.text(None)
                break
        answer = await self._fitted(partial(self._final, text, schema, show_schema))
        return answer._replace(thinking="\n\n".join(filter(None, self._thoughts)))

    async def _next_calls(self, only_due: bool) -> tuple[list[ToolCall], str]:
        """Calls and what was said with them, or no calls and any answer that was given."""
        calls: list[ToolCall] = []
        text = ""
        if self._native and not only_due and not self._is_settled():
            offers = [tool.offer() for tool in self._offered.values()]
            reply = await self._asker.reply(self._messages, tools=offers, valid=self._is_usable)
            self._native = reply is not None and self._is_usable(reply)
            if reply:
                self._thoughts.append(reply["thinking"])
                calls = reply["calls"] or written_calls(reply["text"], self._tools)
                text = reply["text"] if reply["calls"] else ""
                if self._native and not calls:
                    return [], reply["text"]
                if not calls:
                    self._run.log("The reply made no call, so it is held to a tool's arguments.\n")
        if not calls and (tool := await self._choose(only_due or self._must_insist())):
            calls = [{"name": tool.name, "arguments": await self._arguments(tool)}]
        fresh = [call for call in calls if not self._just_made(call)]
        if calls and not fresh:
            self._run.log("The model repeated its last call, which is not made again.\n")
            return await self._next_calls(True) if self._due else ([], "")
        return fresh, text

    def _is_settled(self) -> bool:
        """Every tool is required and the next takes no arguments, so there is nothing to ask."""
        next_up = [self._tools[name] for name in self._due[:1] or self._tools]
        return self._all_required and not any(tool.takes_arguments for tool in next_up)

    def _is_usable(self, reply: Replied) -> bool:
        if reply["calls"] or written_calls(reply["text"], self._tools):
            return True
        return not self._due and self._is_answer(reply)

    def _is_answer(self, reply: Replied) -> bool:
        return bool(reply["text"].strip()) and not is_attempted_call(reply["text"], self._tools)

    def _must_insist(self) -> bool:
        """Left to choose for ever, a small model may never come to the tool that it must call."""
        made = sum(message["role"] == "tool" for message in self.added)
        return bool(self._due) and (self._all_required or made >= 2 * len(self._tools))

    def _just_made(self, call: ToolCall) -> bool:
        """A tool with no arguments, such as a "next page", may well be meant again."""
        same = (call["name"], call["arguments"])
        return bool(call["arguments"]) and any(
            (made["name"], made["arguments"]) == same for made, _ in self._previous
        )

    async def _choose(self, only_due: bool) -> Tool | None:
        if only_due or (self._all_required and not self._due):
            return self._tools[self._due[0]] if self._due else None
        done = unused("none", self._tools)
        lines = [
            f"- {name}: {' '.join(tool.call.help.split())}" for name, tool in self._offered.items()
        ]
        listing = "\n".join(["You have these tools:", *lines, f"- {done}: No tool is needed."])
        task = (
            "Which tool does this still need, or none?"
            if self.added
            else "Which tool does this need?"
        )
        choice = await self._asker.choose(
            [*self._messages, _user(task)], [*self._offered, done], listing
        )
        return self._tools[choice] if choice != done else await self._choose(only_due=True)

    async def _arguments(self, tool: Tool) -> Any:
        if not tool.takes_arguments:
            return {}
        task = f"You now use the tool {tool.name}, by writing its arguments. {tool.call.help}"
        answer = await self._asker.data(self._messages, tool.parameters, guidance=task)
        self._thoughts.append(answer.thinking)
        return answer.data

    async def _make(self, calls: list[ToolCall], text: str) -> bool:
        """Whether all succeeded. They run in order, since one may depend on another's effect."""
        # Mistral's templates take only ids of nine letters and digits.
        number = sum(message["role"] == "tool" for message in self._messages)
        calls = [c | {"id": c.get("id") or f"call{n:05}"} for n, c in enumerate(calls, number + 1)]
        self.added.append({"role": "assistant", "content": text, "tool_calls": calls})
        before, self._previous, failure = self._previous, [], None
        for call in calls:
            name = call["name"]
            try:
                result = await self._use(name, call["arguments"])
                self._previous.append((call, result))
                self._due = [due for due in self._due if due != name]
                if (name, result) in [(one["name"], gave) for one, gave in before]:
                    self._withdraw_if_stuck(call)
            except CallFailed as error:
                if error.reason != _DECLINED:
                    failure, result = error, f"Error: {error.reason}"
                elif name in self._due:
                    raise NodeError(f"a person declined '{name}', which it must call.") from None
                else:
                    result = "A person declined this call, so it was not made."
                    del self._offered[name]
            told = {"name": name, "tool_call_id": call["id"], "content": result}
            self.added.append({"role": "tool", **told})
        if failure is None:
            self._patience.faults = 0
        elif not await self._patience.holds():
            raise NodeError(
                f"its call of '{failure.name}' still failed at try {self._patience.faults}: "
                f"{failure.reason}",
                failure.detail,
            )
        return len(self._previous) == len(calls)

    def _withdraw_if_stuck(self, call: ToolCall) -> None:
        if not call["arguments"]:
            del self._offered[call["name"]]

    async def _use(self, name: str, arguments: Any) -> str:
        if name not in self._offered:
            hint = suggest(name, self._offered, "The tools are")
            raise CallFailed(name, f"there is no tool '{name}' to call now.{hint}")
        return await self._offered[name].use(self._run, arguments)

    async def _final(self, text: str, schema: Schema | None, show_schema: bool) -> Answer:
        """`text` is the answer that the model gave beside its tools, if it gave one."""
        if schema:
            data, fault = read_data(text, schema)
            if not fault:
                return Answer(text if isinstance(data, str) else to_text(data), data=data)
            answer = await self._asker.data(self._messages, schema, describe=show_schema)
            self._thoughts.append(answer.thinking)
            return answer
        asked, patience = self._messages, Patience(self._run, self._asker.repairs)
        while not text:
            reply = await self._asker.reply(asked, valid=self._is_answer)
            assert reply
            self._thoughts.append(reply["thinking"])
            if self._is_answer(reply):
                text = reply["text"]
            elif await patience.holds():
                asked = [*asked, _user("Now answer in plain words. Do not call a tool.")]
            else:
                raise NodeError(
                    "the model gave no answer, only empty replies or tool calls written as text. "
                    "Set `schema` or `answer_with_result`, or choose a stronger model.",
                    f"Its last reply: {reply['text'][:2_000]}",
                )
        return Answer(text)


def _names_in(typed: str | None) -> list[str]:
    return [name.removesuffix(".call") for name in (typed or "").replace(",", " ").split()]
