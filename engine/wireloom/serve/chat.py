"""A graph as a model on an OpenAI-compatible endpoint."""

import asyncio
import time
from collections.abc import AsyncIterator, Mapping
from typing import Any

from sse_starlette import EventSourceResponse
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from wireloom.errors import WireloomError, suggest
from wireloom.events import Asked, Status, Text
from wireloom.graph import INPUTS, Ref
from wireloom.plan import Plan
from wireloom.serve.offer import innermost
from wireloom.serve.payload import data_url, dumps, read_data_url, read_image
from wireloom.serve.routes import why_not_done
from wireloom.serve.runs import Runs, ServedRun
from wireloom.serve.web import Refusal, error_body, read_object, reply, settled_or_abandoned
from wireloom.settings import Limits
from wireloom.values import IMAGE, MESSAGES, TEXT, is_call, to_json, to_text

_ASKED = "The graph asks a person, which a chat cannot pass on. Use POST /graphs/NAME for it."


def can_chat(plan: Plan) -> bool:
    return not plan.signature.inputs.keys().isdisjoint(("messages", "prompt"))


def _reply_output(plan: Plan) -> str | None:
    outputs = plan.signature.outputs
    texts = [name for name, port in outputs.items() if port.type == TEXT]
    others = [name for name, port in outputs.items() if innermost(port.type) != IMAGE]
    return "text" if "text" in outputs else next(iter(texts or others), None)


def _streamed_at(plan: Plan, output: str | None) -> str | None:
    """The node whose streamed text is surely the reply, because nothing can have it start over."""
    ref = plan.graph.outputs.get(output or "")
    if not isinstance(ref, Ref) or ref.path or ref.node == INPUTS:
        return None
    planned = plan.nodes[ref.node]
    node, ports = planned.described.node, planned.described.ports.inputs
    control = planned.described.control
    if planned.called or control.spread or control.repeat or control.retry:
        return None
    if planned.described.agent:
        inner = _streamed_at(planned.described.agent, ref.port)
        return inner and f"{ref.node}/{inner}"
    given = [name for name in (*node.values, *node.wires) if name in ports]
    may_repair = "schema" in given or any(is_call(ports[name].type) for name in given)
    return ref.node if ref.port == "text" and not may_repair else None


def _message(sent: Any, limits: Limits) -> dict[str, Any]:
    role, content = sent["role"], sent.get("content") or ""
    parts: Any = [{"type": "text", "text": content}] if isinstance(content, str) else content
    texts, images = [], []
    for part in parts:
        if part["type"] == "image_url":
            images.append(read_image(read_data_url(part["image_url"]["url"])[1], limits))
        else:
            texts.append(part["text"])
    message = {"role": "system" if role == "developer" else role, "content": "\n".join(texts)}
    return message | {"images": images} if images else message


def _inputs(plan: Plan, body: Mapping[str, Any]) -> dict[str, Any]:
    ports = plan.signature.inputs
    try:
        said = [_message(sent, plan.scope.sources.limits) for sent in body["messages"]]
        last, inputs = said[-1], dict(body.get("inputs") or {})
    except (LookupError, TypeError, AttributeError, ValueError):
        raise Refusal(400, "`messages` takes a list of messages, of text and pictures.") from None
    except WireloomError as error:
        raise Refusal(400, f"A picture in `messages`: {error}") from None
    if "system" in ports and (system := [one for one in said[:-1] if one["role"] == "system"]):
        inputs["system"] = "\n\n".join(one["content"] for one in system)
        said = [one for one in said if one not in system]
    if "prompt" in ports:
        inputs["prompt"], said = last["content"], said[:-1]
        if "images" in last:
            takers = [name for name, port in ports.items() if innermost(port.type) == IMAGE]
            if not takers:
                raise Refusal(400, f"'{plan.name}' has no input for a picture.")
            many = ports[takers[0]].type.item
            inputs[takers[0]] = last["images"] if many else last["images"][0]
    if "messages" in ports:
        as_text = ports["messages"].type == TEXT
        transcript = "\n\n".join(f"{one['role']}: {one['content']}" for one in said)
        inputs["messages"] = transcript if as_text else said
    return inputs


def _content(run: ServedRun) -> str:
    """The reply, then each picture as Markdown. Raises Refusal if the run did not get there."""
    outcome, name = run.ended.result(), _reply_output(run.plan)
    if outcome.status is not Status.DONE:
        raise Refusal(500, _ASKED if outcome.questions else why_not_done(outcome))
    ports, value = run.plan.signature.outputs, outcome.outputs.get(name or "")
    if name and value and ports[name].type == MESSAGES:
        value = value[-1]["content"]
    parts = [] if value is None else [to_text(to_json(value, data_url))]
    for output, port in ports.items():
        if innermost(port.type) == IMAGE:
            to_json(outcome.outputs[output], lambda one: parts.append(f"![]({data_url(one)})"))
    return "\n\n".join(parts)


def _usage(run: ServedRun) -> dict[str, int]:
    _, read, written, *_ = run.ended.result().usage
    return {"prompt_tokens": read, "completion_tokens": written, "total_tokens": read + written}


async def _fragments(run: ServedRun) -> AsyncIterator[dict[str, str]]:
    at, sent, held = _streamed_at(run.plan, _reply_output(run.plan)), "", ""
    async for _, event in run.events():
        if type(event) is Asked:
            run.run.park()
        elif type(event) is Text and event.at == at:
            if event.text is None:
                # What was sent cannot be taken back. The rest follows only if it still fits.
                at, held = at if not sent else None, ""
            elif event.thinking:
                yield {"reasoning_content": event.text}
            else:
                # The node may strip its answer, so space waits for the next word.
                held += event.text
                if words := held.rstrip():
                    sent, held = sent + words, held[len(words) :]
                    yield {"content": words}
    content = _content(run)
    if not content.startswith(sent):
        raise Refusal(500, "The model started its answer again, so what was sent is void.")
    if content != sent:
        yield {"content": content[len(sent) :]}


async def _chunks(
    runs: Runs, run: ServedRun, head: dict[str, Any], with_usage: bool
) -> AsyncIterator[str]:
    head = head | {"object": "chat.completion.chunk"}

    def chunk(delta: dict[str, str], ending: str | None = None) -> str:
        return dumps(head | {"choices": [{"index": 0, "delta": delta, "finish_reason": ending}]})

    try:
        yield chunk({"role": "assistant", "content": ""})
        async for delta in _fragments(run):
            yield chunk(delta)
        yield chunk({}, "stop")
        if with_usage:
            yield dumps(head | {"choices": [], "usage": _usage(run)})
        yield "[DONE]"
    except Refusal as refusal:
        yield dumps(error_body(str(refusal), "failed"))
    finally:
        runs.drop(run)


class ChatRoutes:
    def __init__(self, plans: Mapping[str, Plan], runs: Runs) -> None:
        self._plans = {name: plan for name, plan in plans.items() if can_chat(plan)}
        self._runs, self._limits = runs, next(iter(plans.values())).scope.sources.limits
        self._since = int(time.time())
        self.routes = [
            Route("/v1/chat/completions", self.complete, methods=["POST"]),
            Route("/v1/models", self.models),
            Route("/v1/models/{name}", self.model),
        ]

    def _card(self, name: Any) -> dict[str, Any]:
        if not isinstance(name, str) or name not in self._plans:
            hint = (
                suggest(name, self._plans, "There are") or " A model takes `prompt` or `messages`."
            )
            raise Refusal(404, f"No graph is offered as the model '{name}'.{hint}")
        return {"id": name, "object": "model", "created": self._since, "owned_by": "wireloom"}

    async def models(self, request: Request) -> Response:
        return reply({"object": "list", "data": list(map(self._card, self._plans))})

    async def model(self, request: Request) -> Response:
        return reply(self._card(request.path_params["name"]))

    async def complete(self, request: Request) -> Response:
        self._runs.check_room()
        body = await read_object(request, self._limits)
        name = self._card(body.get("model"))["id"]
        if body.get("n") not in (None, 1):
            raise Refusal(400, "A graph gives one answer for each request, so `n` must be 1.")
        run = self._runs.start(self._plans[name], _inputs(self._plans[name], body))
        head = {"id": f"chatcmpl-{run.id}", "created": int(time.time()), "model": name}
        if body.get("stream"):
            options = body.get("stream_options")
            with_usage = isinstance(options, dict) and bool(options.get("include_usage"))
            return EventSourceResponse(_chunks(self._runs, run, head, with_usage), sep="\n")
        await settled_or_abandoned(run, request)
        run.run.park()
        await asyncio.wait([run.ended])
        try:
            message = {"role": "assistant", "content": _content(run)}
        finally:
            self._runs.forget(run.id)
        choices = [{"index": 0, "message": message, "finish_reason": "stop"}]
        return reply(head | {"object": "chat.completion", "choices": choices, "usage": _usage(run)})
