"""One model call, as a step of the run."""

import time
from typing import Any

from wireloom.errors import NodeError
from wireloom.events import Usage
from wireloom.pack import Context, Step
from wireloom_nodes.clients.chat import ChatService, Question
from wireloom_nodes.clients.chat.reply import Reply
from wireloom_nodes.llm.choice import choose
from wireloom_nodes.llm.question import with_plain_images


async def ask(run: Context, question: Question, connection: str, model: str) -> dict[str, Any]:
    """The answer's `text`, `thinking` and `usage`. An empty connection or model is the default."""

    async def work(step: Step) -> dict[str, Any]:
        vision = question.has_images
        chosen, name = await choose(run, connection, model, vision)
        service: ChatService = run.service(chosen)
        found = await service.find(run, name, vision)
        plain = await run.thread(with_plain_images, question, run.limits) if vision else question
        request = service.request(found, plain)
        spent = Usage()

        async def generate() -> tuple[dict[str, Any], Usage]:
            nonlocal spent
            reply, started = Reply(run, found.name), time.monotonic()
            await service.chat(run, found, request, reply)
            _require_whole(reply, found.name, question.max_tokens)
            tokens = reply.input_tokens, reply.output_tokens
            spent = Usage(1, *tokens, time.monotonic() - started, chosen.cost(*tokens))
            return {"text": reply.text, "thinking": reply.thinking}, spent

        answer = await step.generate(
            generate,
            label=f"{found.name} on {chosen.name}",
            request=request,
            identity=found.identity,
            repeatable=question.seed is not None or question.temperature == 0,
            slots=service.slots,
            group=found.name,
        )
        usage = {"model": found.name, "connection": chosen.name, **spent._asdict()}
        return answer | {"usage": usage}

    asked = {"connection": connection, "model": model, **question._asdict()}
    return await run.step(asked, work, model=True)


def _require_whole(reply: Reply, model: str, max_tokens: int | None) -> None:
    """An answer cut short is a failure, unless the user's own limit ended it."""
    if reply.ending == "length":
        # A server that reports no usage is taken at its word.
        if max_tokens is None or 0 < reply.output_tokens < max_tokens:
            after = f" after {reply.output_tokens:,} tokens" if reply.output_tokens else ""
            raise NodeError(
                f"the answer of '{model}' was cut short{after}, by its context or by a limit on "
                "the server. Ask for less, raise that limit, or set max_tokens to accept a part."
            )
    elif reply.ending in ("content_filter", "refusal", "abort", "error", "load", "unload"):
        raise NodeError(f"'{model}' did not finish its answer. The reason given: {reply.ending}.")
    if reply.thinking and not reply.text.strip():
        remedy = "Raise max_tokens." if reply.ending == "length" else "Set `retry` on the node."
        raise NodeError(f"'{model}' ended while still thinking, with no answer. {remedy}")
