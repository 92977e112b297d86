"""One model call, as a step of the run."""

import time
from collections.abc import Callable
from typing import Any

from wireloom.errors import NodeError
from wireloom.events import Usage
from wireloom.pack import Context, Step
from wireloom.schemas import Schema, rewritten
from wireloom_nodes.clients.chat import ChatService, NoSchema, NoTools, Question, TooLong
from wireloom_nodes.clients.chat.reply import Reply
from wireloom_nodes.llm.choice import choose
from wireloom_nodes.llm.question import guided, with_plain_images, with_tools_as_text

_KEPT_BY_ALL_SERVERS = (
    *("type", "properties", "required", "additionalProperties", "items", "enum", "const"),
    *("anyOf", "$ref", "$defs", "definitions"),
)

Replied = dict[str, Any]


class StillThinking(NodeError):
    """The reply ended before the model's answer began."""


async def model_step(
    run: Context,
    question: Question,
    connection: str,
    model: str,
    valid: Callable[[Replied], bool],
) -> Replied | None:
    """The reply's `text`, `thinking`, `calls`, `cut` and `usage`, or None if the question has
    tools and the model takes none. An empty connection or model is the default."""

    async def work(step: Step) -> Replied | None:
        vision = question.has_images
        chosen, name = await choose(run, connection, model, vision)
        service: ChatService = run.service(chosen)
        found = await service.find(run, name, vision)
        if question.tools and not found.takes_tools:
            return None
        plain = await run.thread(with_plain_images, question, run.limits) if vision else question
        plain = guided(plain if found.takes_tools else with_tools_as_text(plain), found.system)
        spent = Usage()

        async def generate() -> tuple[Replied, Usage]:
            nonlocal spent
            reply, started = Reply(run, found.name), time.monotonic()
            await service.chat(run, found, request, reply)
            _require_whole(reply, found.name, question)
            tokens = reply.input_tokens, reply.output_tokens
            spent = Usage(1, *tokens, time.monotonic() - started, chosen.cost(*tokens))
            said = {"text": reply.text, "thinking": reply.thinking, "calls": reply.calls}
            return said | {"cut": reply.ending == "length"}, spent

        while True:
            request = service.request(found, plain)
            try:
                answer = await step.generate(
                    generate,
                    label=f"{found.name} on {chosen.name}",
                    request=request,
                    identity=found.identity,
                    repeatable=question.seed is not None or question.temperature == 0,
                    slots=service.slots,
                    group=found.name,
                    valid=valid,
                )
            except NoTools:
                return None
            except NoSchema as refusal:
                if not plain.schema:
                    raise
                plain = plain._replace(schema=_looser(plain.schema))
                run.text(None)
                held = "only its outline" if plain.schema else "none of it"
                run.log(f"{refusal}\nSo the server holds the reply to {held}. ")
                run.log("The whole schema is still checked afterwards.\n")
                continue
            usage = {"model": found.name, "connection": chosen.name, **spent._asdict()}
            return answer | {"usage": usage}

    asked = {"connection": connection, "model": model, **question._asdict()}
    return await run.step(asked, work, model=True)


def _looser(schema: Schema | None) -> Schema | None:
    outline = rewritten(
        schema, lambda part: {k: v for k, v in part.items() if k in _KEPT_BY_ALL_SERVERS}
    )
    return None if outline == schema else outline


def _require_whole(reply: Reply, model: str, question: Question) -> None:
    """An answer cut short is a failure, unless the user's own limit ended it."""
    max_tokens = question.max_tokens
    if reply.ending == "length":
        # A server that reports no usage is taken at its word.
        if max_tokens is None or 0 < reply.output_tokens < max_tokens:
            after = f" after {reply.output_tokens:,} tokens" if reply.output_tokens else ""
            raise TooLong(
                f"the answer of '{model}' was cut short{after}, by its context or by a limit on "
                "the server. Ask for less, raise that limit, or set max_tokens to accept a part."
            )
    elif reply.ending in ("content_filter", "refusal", "abort", "error", "load", "unload"):
        raise NodeError(f"'{model}' did not finish its answer. The reason given: {reply.ending}.")
    if reply.thinking and not reply.text.strip() and not question.tools:
        remedy = "Raise max_tokens." if reply.ending == "length" else "Set `retry` on the node."
        raise StillThinking(f"'{model}' ended while still thinking, with no answer. {remedy}")
