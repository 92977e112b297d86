"""The `chat` node."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any, Literal, TypedDict

from wireloom.errors import NodeError, counted, suggest
from wireloom.events import Usage
from wireloom.pack import Context, node
from wireloom.schemas import Schema, read_schema
from wireloom.signature import Hint, Json, Messages
from wireloom.values import Call, describe, to_text
from wireloom_nodes.clients.chat import Message
from wireloom_nodes.conversation.phrases import says, without
from wireloom_nodes.conversation.speakers import Speaker, opening, speakers_of
from wireloom_nodes.llm.asker import Answer, Asker, said
from wireloom_nodes.llm.memory import Memory
from wireloom_nodes.llm.ports import ConnectionName, ModelName, Prose, WrittenSchema, named_model
from wireloom_nodes.llm.question import in_words

_GIST_TOKENS = 200
_RARE = Hint(advanced=True)
_RARE_PROSE = Hint(advanced=True, multiline=True)


class Chatted(TypedDict, total=False):
    text: str
    messages: Messages
    summary: str
    data: Json
    stopped: bool
    ending: str
    usage: dict[str, Any]


class _Chair:
    """The chat's own model calls: choosing a speaker and summing up."""

    def __init__(self, run: Context, model: str, connection: str) -> None:
        self._run, self._model, self._connection = run, model.strip(), connection.strip()
        self._askers: list[Asker] = []

    def follow(self, outputs: Mapping[str, Any]) -> None:
        """With none of its own, it takes a speaker's model, which has seen the chat already."""
        usage = outputs.get("usage")
        if not self._model and not self._connection and isinstance(usage, dict):
            self._model = str(usage.get("model") or "")
            self._connection = str(usage.get("connection") or "")

    def _asker(self, max_tokens: int | None = None) -> Asker:
        self._run.text(None)
        self._askers.append(Asker(self._run, self._model, self._connection, 0, None, max_tokens))
        return self._askers[-1]

    @property
    def usage(self) -> Usage:
        """Its own and the speakers'."""
        total = self._run.called_usage
        for asker in self._askers:
            total = total.plus(asker.spent)
        return total

    async def choose(self, among: list[Speaker], task: str, messages: list[Message]) -> Speaker:
        named = {speaker.name: speaker for speaker in among}
        roles = "\n".join(f"- {one.name}: {one.call.help}" for one in named.values())
        task = task.strip() or "Who should speak next?"
        prompt = f"The conversation so far:\n\n{in_words(messages)}\n\n{task}"
        system = f"You chair a conversation. You may call on these speakers:\n{roles}"
        return named[await self._asker().choose(said(prompt, system), list(named))]

    async def gist(self, asked: list[Message]) -> Answer:
        return await self._asker(_GIST_TOKENS).text(asked)

    async def reflect(self, task: str, schema: Schema | None, messages: list[Message]) -> Answer:
        task = task.strip() or "Give the outcome of this conversation."
        asked, asker = said(f"A conversation:\n\n{in_words(messages)}\n\n{task}"), self._asker()
        return await (asker.data(asked, schema) if schema else asker.text(asked))


@dataclass(frozen=True)
class _Stops:
    phrases: list[str]
    after: list[str]
    until: Call | None

    async def reason(self, run: Context, messages: list[Message]) -> str:
        name, text = messages[-1]["name"], messages[-1]["content"]
        for phrase in self.phrases:
            if says(text, phrase):
                return f"{name} said {phrase}"
        if name in self.after:
            return f"{name} has spoken"
        if self.until:
            outputs = await run.call(self.until, {"messages": list(messages)})
            verdict = next(iter(outputs.values()), None)
            if type(verdict) is not bool:
                raise NodeError(f"`until` must give true or false, not {describe(verdict)}.")
            return f"{self.until.name} ended it" if verdict else ""
        return ""


@node(category="Conversations", calls_model=True, needs=named_model)
async def chat(
    run: Context,
    speakers: list[Call],
    prompt: Prose = "",
    max_turns: Annotated[int, Hint(minimum=1)] = 6,
    stop: list[str] | None = None,
    order: Literal["in turn", "chosen"] = "in turn",
    summary_prompt: Annotated[str, _RARE_PROSE] = "",
    schema: Annotated[WrittenSchema, _RARE] = None,
    carryover: Annotated[list[str] | None, _RARE] = None,
    messages: Annotated[Messages | None, _RARE] = None,
    choose_prompt: Annotated[str, _RARE_PROSE] = "",
    allow_repeat: Annotated[bool, _RARE] = False,
    stop_after: Annotated[list[str] | None, _RARE] = None,
    until: Annotated[Call | None, _RARE] = None,
    token_budget: Annotated[int | None, Hint(advanced=True, minimum=1)] = None,
    model: ModelName = "",
    connection: ConnectionName = "",
) -> Chatted:
    """Hold a conversation between models, agents, procs and people.

    Args:
        speakers: Wire the `call` of each. The first answers the prompt.
        prompt: The message that opens the conversation.
        max_turns: It ends after this many messages from speakers.
        stop: It ends when a speaker says one of these.
        order: In turn, or chosen by a model from the speakers' names and `help`.
        summary_prompt: With this, a model writes the summary. Without, it is the last message.
        schema: The fields that the summary must have, or a JSON Schema that it must fit.
        carryover: Summaries of earlier chats, which are added to the prompt as context.
        messages: An earlier conversation to go on with.
        choose_prompt: How the next speaker is to be chosen. With it, the first is chosen too.
        allow_repeat: Whether a speaker may be chosen twice in a row.
        stop_after: It ends once one of these speakers has spoken.
        until: A node that gets `messages` after each turn, and gives true to end the chat.
        token_budget: It ends once its model calls have used this many tokens, in and out.
        model: For choosing and summing up. Leave it empty for that of the first to speak.
        connection: The connection of that model.

    Returns:
        text: The last message.
        messages: The whole conversation, each message with its speaker's name.
        summary: The last message without the stop phrase, or what the model made of the chat.
        data: The summary as data that fits `schema`. It is skipped if there is no schema.
        stopped: Whether `stop`, `stop_after` or `until` ended it.
        ending: Why it ended, in words.
        usage: The model calls, tokens, seconds and cost of this chat, nested ones included.
    """
    run.limits.check("chat_turns", max_turns, "max_turns is {}")
    cast, form = speakers_of(speakers), read_schema(schema)
    stops = _Stops(_given(stop), _given(stop_after), until)
    for name in set(stops.after) - (names := {speaker.name for speaker in cast}):
        hint = suggest(name, sorted(names), "They are")
        raise NodeError(f"`stop_after` names '{name}', which is not a speaker.{hint}")
    chair, spoken = _Chair(run, model, connection), _opened(messages or [], prompt, carryover)
    memory, first = Memory(run, spoken, len(spoken) - 1, chair.gist), len(spoken)
    stopped, ending = "", f"it reached max_turns, {counted(max_turns, 'turn')}"
    for turn in range(max_turns):
        speaker = cast[turn % len(cast)]
        if order == "chosen" and (turn or choose_prompt.strip()):
            last = None if allow_repeat else spoken[-1].get("name")
            among = [one for one in cast if one.name != last] or cast
            speaker = await memory.fitted(partial(chair.choose, among, choose_prompt))
        speak = partial(speaker.speak, run)
        outputs = await (memory.fitted(speak) if "messages" in speaker.hears else speak(spoken))
        chair.follow(outputs)
        spoken.append(speaker.message(outputs))
        stopped = await stops.reason(run, spoken)
        if reason := stopped or _dead_end(spoken[first:], chair.usage, token_budget):
            ending = reason
            break
    run.log(f"The chat ended: {ending}.\n")
    summary = Answer(_last_words(spoken[first:], stops.phrases))
    if form or summary_prompt.strip():
        summary = await memory.fitted(partial(chair.reflect, summary_prompt, form))
    chatted = Chatted(
        text=spoken[-1]["content"],
        messages=spoken,
        summary=summary.text,
        stopped=bool(stopped),
        ending=ending,
        usage=chair.usage._asdict(),
    )
    return chatted | {"data": summary.data} if form else chatted


def _given(texts: list[str] | None) -> list[str]:
    return [text.strip() for text in texts or () if text and text.strip()]


def _opened(earlier: list[Message], prompt: str, carryover: list[str] | None) -> list[Message]:
    if context := _given(carryover):
        prompt = "\n".join([prompt.rstrip(), "", "Context:", *context]).lstrip()
    # A tool's traffic belongs to the speaker that called it.
    messages = [
        message | {"content": to_text(message["content"] or "")}
        for message in earlier
        if message["role"] != "tool" and not message.get("tool_calls")
    ]
    messages += [opening(prompt)] if prompt.strip() else []
    if not messages:
        raise NodeError("the prompt is empty. Type the message that opens the conversation.")
    return messages


def _dead_end(turns: list[Message], usage: Usage, token_budget: int | None) -> str:
    if len(turns) > 1 and not any(message["content"].strip() for message in turns[-2:]):
        return f"{turns[-2]['name']} and {turns[-1]['name']} sent each other empty messages"
    if token_budget and (used := usage.input_tokens + usage.output_tokens) >= token_budget:
        return f"it used {used:,} tokens, and token_budget is {token_budget:,}"
    return ""


def _last_words(turns: list[Message], phrases: list[str]) -> str:
    """The last message that holds more than a stop phrase."""
    for message in reversed(turns):
        text: str = message["content"]
        for phrase in phrases:
            text = without(text, phrase)
        if text.strip():
            return text.strip()
    return ""
