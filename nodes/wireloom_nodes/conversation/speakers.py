"""Handing a conversation to a speaker, and taking its reply."""

from collections.abc import Awaitable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from wireloom.errors import NodeError
from wireloom.pack import Context
from wireloom.values import Call, to_text
from wireloom_nodes.clients.chat import Message
from wireloom_nodes.llm.tool import BESIDE_THE_RESULT, unused

OPENER = "user"
"""The name on the message that opens a conversation."""

_GO_ON = {"role": "user", "content": "Go on."}


def opening(prompt: str) -> Message:
    return {"role": "user", "name": OPENER, "content": prompt}


class Speaker(NamedTuple):
    """`hears` are the inputs that get the conversation, and `says` is the output with its reply."""

    name: str
    call: Call
    hears: tuple[str, ...]
    says: str

    def view(self, messages: Iterable[Message]) -> list[Message]:
        """Its own messages are the assistant's, and everyone else's are a user's."""

        def role(message: Message) -> str:
            if message["role"] == "system" or not message.get("name"):
                return str(message["role"])
            return "assistant" if message["name"] == self.name else "user"

        seen = [message | {"role": role(message)} for message in messages]
        # Servers take a last message of the assistant's as the start of its reply.
        return [*seen, _GO_ON] if seen[-1]["role"] == "assistant" else seen

    def speak(self, run: Context, messages: Sequence[Message]) -> Awaitable[dict[str, Any]]:
        """Not a coroutine, so that calls are numbered in the order of asking."""
        heard = {"messages": self.view(messages)}
        last = messages[-1]["content"]
        return run.call(self.call, {port: heard.get(port, last) for port in self.hears})

    def message(self, outputs: Mapping[str, Any]) -> Message:
        if self.says not in outputs:
            raise NodeError(f"'{self.name}' said nothing: its output '{self.says}' was skipped.")
        text = "" if outputs[self.says] is None else to_text(outputs[self.says])
        # A model that reads "name: words" may begin its own reply in the same way.
        label = f"{self.name}: "
        text = text[len(label) :] if text[: len(label)].casefold() == label.casefold() else text
        return {"role": "assistant", "name": self.name, "content": text}


def _hears(call: Call) -> tuple[str, ...]:
    needed = [name for name, spec in call.inputs.items() if "default" not in spec]
    lacking = [name for name in needed if name not in call.spoken]
    if len(needed) == 1 and lacking and call.inputs[needed[0]]["type"] in ("text", "any"):
        return (needed[0], *({"messages"} & set(call.spoken)))
    if lacking:
        raise NodeError(
            f"the speaker '{call.name}' has no value for {', '.join(map(repr, lacking))}. "
            "A speaker is given only `messages` or `prompt`, so set or wire the rest."
        )
    if not call.spoken:
        raise NodeError(
            f"'{call.name}' cannot speak, because it has no free input `messages` or `prompt`."
        )
    return tuple(needed) or (("messages",) if "messages" in call.spoken else ("prompt",))


def _says(call: Call) -> str:
    results = [name for name in call.outputs if name not in BESIDE_THE_RESULT]
    if "text" not in results and len(results) != 1:
        raise NodeError(f"'{call.name}' cannot speak, because it has no output `text`.")
    return "text" if "text" in results else results[0]


def speakers_of(calls: Iterable[Call]) -> list[Speaker]:
    """In order. One may come twice; different calls of one name are numbered."""
    named: dict[str, Speaker] = {}
    speakers = []
    for call in filter(None, calls):
        speaker = next((one for one in named.values() if one.call == call), None)
        speaker = speaker or Speaker(unused(call.name, named), call, _hears(call), _says(call))
        speakers.append(named.setdefault(speaker.name, speaker))
    if not speakers:
        raise NodeError("it has no speakers. Wire the `call` of each to `speakers`.")
    return speakers
