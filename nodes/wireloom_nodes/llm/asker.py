"""Asking a model from inside a node: for text, for data that fits a schema, or for a choice."""

import json
from collections.abc import Awaitable, Callable, Mapping, Sequence
from typing import Any, NamedTuple

from wireloom.errors import NodeError
from wireloom.events import Usage
from wireloom.pack import Context, Step
from wireloom.schemas import Schema, object_of, one_of
from wireloom.values import Image
from wireloom_nodes.clients.chat import Message
from wireloom_nodes.llm.question import conversation, instructed, make_question, plain_messages
from wireloom_nodes.llm.step import Replied, model_step
from wireloom_nodes.llm.structured import read_data, sketch

USUAL_REPAIRS = 3
_QUOTED_CHARACTERS = 2_000


class Answer(NamedTuple):
    text: str
    thinking: str = ""
    data: Any = None


def said(prompt: str, system: str = "", images: Sequence[Image] = ()) -> list[Message]:
    """The messages for one question."""
    return instructed(conversation([], prompt, list(images)), system)


class Patience:
    """How many faults in a row a model may still put right."""

    def __init__(self, run: Context, repairs: int) -> None:
        self._run, self._repairs, self.faults = run, repairs, 0

    async def holds(self) -> bool:
        """Count a fault. False means that it is time to give up."""
        self.faults += 1
        if self.faults <= self._repairs:
            return True
        # Resume replays the same bad replies. Where it finds that the run gave up, it goes on.
        recorded = True

        async def give_up(_: Step) -> None:
            nonlocal recorded
            recorded = False

        await self._run.step("giving up", give_up, model=True)
        if recorded and self._run.resumed:
            self.faults = 0
        return not self.faults


class Asker:
    """Each model call is a step of its own, so use one outside any step, one call at a time."""

    def __init__(
        self,
        run: Context,
        model: str = "",
        connection: str = "",
        temperature: float | None = None,
        seed: int | None = None,
        max_tokens: int | None = None,
        options: Mapping[str, Any] | None = None,
        repairs: int = USUAL_REPAIRS,
    ) -> None:
        self.run, self.repairs, self.spent = run, repairs, Usage()
        self._model, self._connection = model.strip(), connection.strip()
        self._question = make_question(temperature, seed, max_tokens, options, run.attempt)
        self._answered_by: dict[str, str] = {}

    @property
    def usage(self) -> dict[str, Any]:
        return {**self._answered_by, **self.spent._asdict()}

    async def reply(
        self,
        messages: Sequence[Message],
        schema: Schema | None = None,
        tools: Sequence[Mapping[str, Any]] = (),
        valid: Callable[[Replied], bool] = lambda _: True,
        guidance: str = "",
    ) -> Replied | None:
        """One call, as `model_step` gives it. Only a `valid` reply is worth caching."""
        if self._answered_by:
            self.run.text(None)
        question = self._question._replace(
            messages=plain_messages(messages), schema=schema, tools=list(tools), guidance=guidance
        )
        reply = await model_step(self.run, question, self._connection, self._model, valid)
        if reply:
            usage = reply["usage"]
            self._answered_by = {name: usage[name] for name in ("model", "connection")}
            self.spent = self.spent.plus(Usage._make(usage[name] for name in Usage._fields))
        return reply

    async def text(self, messages: Sequence[Message]) -> Answer:
        reply = await self.reply(messages)
        assert reply
        return Answer(reply["text"], reply["thinking"])

    async def data(
        self,
        messages: Sequence[Message],
        schema: Schema,
        check: Callable[[Any], Awaitable[str]] | None = None,
        describe: bool = True,
        guidance: str = "",
    ) -> Answer:
        """Held to the schema while it is written, checked, and sent back with any fault.

        `check` gives a further fault in data that fits, or "". With `describe`, the system
        message gets the schema's shape, after any `guidance`: servers enforce a schema without
        showing it to the model.
        """
        form = f"Reply with JSON only, in this form: {sketch(schema)}" if describe else ""
        guidance = f"{guidance}\n\n{form}".strip()
        asked, patience = list(messages), Patience(self.run, self.repairs)
        while True:
            reply = await self.reply(
                asked, schema, (), lambda reply: not read_data(reply["text"], schema)[1], guidance
            )
            assert reply
            data, fault = read_data(reply["text"], schema)
            if fault and reply["cut"]:
                fault = "it was cut off at max_tokens, so it must be shorter"
            if not (fault := fault or (await check(data) if check else "")):
                return Answer(json.dumps(data, ensure_ascii=False), reply["thinking"], data)
            fault, quoted = fault.rstrip("."), reply["text"][:_QUOTED_CHARACTERS]
            if not await patience.holds():
                raise NodeError(
                    f"the reply of '{self._answered_by['model']}' still did not fit the schema "
                    f"at try {patience.faults}: {fault}. Simplify the schema, say more in the "
                    "prompt, or choose a stronger model.",
                    f"Its last reply: {quoted}",
                )
            self.run.log(f"Asking again, because the reply did not fit: {fault}.\n")
            repair = f"That reply cannot be used: {fault}. Reply again, with corrected JSON only."
            wrong = reply["text"] if check and data is not None else quoted
            asked = [*asked, {"role": "assistant", "content": wrong}]
            asked.append({"role": "user", "content": repair})

    async def choose(
        self, messages: Sequence[Message], choices: Sequence[str], guidance: str = ""
    ) -> str:
        """One of the choices, and never anything else."""
        if len(choices) == 1:
            return choices[0]
        schema = object_of({"choice": one_of(list(choices))})
        answer = await self.data(messages, schema, guidance=guidance)
        return str(answer.data["choice"])
