"""The `relay` and `broadcast` nodes."""

import asyncio
from typing import Any, TypedDict

from wireloom.errors import NodeError
from wireloom.pack import Context, node
from wireloom.signature import Messages
from wireloom.values import Call
from wireloom_nodes.clients.chat import Message
from wireloom_nodes.conversation.phrases import says
from wireloom_nodes.conversation.speakers import opening, speakers_of
from wireloom_nodes.llm.ports import Prose
from wireloom_nodes.llm.question import in_words


def _opening(prompt: str) -> Message:
    if not prompt.strip():
        raise NodeError("the prompt is empty. Type one, or wire text to `prompt`.")
    return opening(prompt)


class Relayed(TypedDict):
    text: str
    success: bool
    messages: Messages
    usage: dict[str, Any]


@node(category="Conversations", calls_model=True)
async def relay(run: Context, speakers: list[Call], prompt: Prose, keyword: str = "") -> Relayed:
    """Pass a message along the speakers. Each gets only the reply of the one before.

    Args:
        speakers: Wire the `call` of each, in order.
        prompt: What the first speaker gets.
        keyword: The relay succeeds if the last speaker says this.

    Returns:
        text: The last speaker's reply.
        success: Whether it has the keyword. With no keyword, this is true.
        messages: The prompt and each reply, with its speaker's name.
        usage: The model calls, tokens, seconds and cost of all the speakers.
    """
    messages = [_opening(prompt)]
    for speaker in speakers_of(speakers):
        heard = [{"role": "user", "content": messages[-1]["content"]}]
        messages.append(speaker.message(await speaker.speak(run, heard)))
    text, keyword = messages[-1]["content"], keyword.strip()
    success = not keyword or says(text, keyword)
    return Relayed(text=text, success=success, messages=messages, usage=run.called_usage._asdict())


class Gathered(TypedDict):
    text: str
    replies: dict[str, str]
    messages: Messages
    usage: dict[str, Any]


@node(category="Conversations", calls_model=True)
async def broadcast(run: Context, speakers: list[Call], prompt: Prose) -> Gathered:
    """Send one message to all the speakers at once, and gather their replies.

    Args:
        speakers: Wire the `call` of each.
        prompt: What each of them gets.

    Returns:
        text: All the replies, each after its speaker's name.
        replies: Each reply, by its speaker's name.
        messages: The prompt and the replies, in the speakers' order.
        usage: The model calls, tokens, seconds and cost of all the speakers.
    """
    opened, cast = _opening(prompt), {one.name: one for one in speakers_of(speakers)}.values()
    speaking = [speaker.speak(run, [{"role": "user", "content": prompt}]) for speaker in cast]
    # The others finish even if one fails, so that resume has only that one to ask again.
    results = await asyncio.gather(*speaking, return_exceptions=True)
    replies = []
    for speaker, result in zip(cast, results, strict=True):
        if isinstance(result, BaseException):
            raise result
        replies.append(speaker.message(result))
    return Gathered(
        text=in_words(replies),
        replies={reply["name"]: reply["content"] for reply in replies},
        messages=[opened, *replies],
        usage=run.called_usage._asdict(),
    )
