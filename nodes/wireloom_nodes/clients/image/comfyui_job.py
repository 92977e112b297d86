"""One workflow on a ComfyUI server, from its queue to its history."""

import asyncio
import json
import time
import uuid
from contextlib import suppress
from typing import Any

import httpx
from websockets.asyncio.client import connect
from websockets.exceptions import WebSocketException

from wireloom.errors import NodeError, WireloomError
from wireloom.pack import Context
from wireloom.values import Image
from wireloom_nodes.clients.host import Form, Host, Refused, error_text
from wireloom_nodes.clients.image.server import INTERRUPTED, POLL_SECONDS, preview

Workflow = dict[str, dict[str, Any]]
_PREVIEW_FRAME = b"\0\0\0\1"


class _Socket(connect):
    def process_redirect(self, exc: Exception) -> Exception:
        """A redirect would take the key to a host that the user never named."""
        return exc


def _refusal(host: Host, answer: Any) -> NodeError:
    faults = [
        f"node {number} ({node['class_type']}): {error['message']}: {error['details']}"
        for number, node in (answer.get("node_errors") or {}).items()
        for error in node["errors"]
    ]
    reason = error_text("; ".join(faults) or answer)
    return NodeError(f"{host.name} refused the workflow: {reason}")


def _failure(host: Host, status: dict[str, Any]) -> NodeError:
    messages = dict(status.get("messages") or ())
    if "execution_interrupted" in messages:
        return NodeError(INTERRUPTED)
    error = messages.get("execution_error") or {}
    where = f" in node {error['node_id']} ({error['node_type']})" if error else ""
    return NodeError(f"{host.name} failed{where}: {error_text(error.get('exception_message'))}")


class ComfyJob:
    """The socket gives only progress and previews. It loses events, so the history decides."""

    def __init__(self, host: Host, run: Context) -> None:
        self._host, self._run = host, run
        self._client = self._id = str(uuid.uuid4())
        self._listening, self._news = asyncio.Event(), asyncio.Event()
        self._last_sign = time.monotonic()
        self._submitting: asyncio.Task[None] | None = None

    async def outputs(self, workflow: Workflow) -> dict[str, Any]:
        """What each output node gave. An `Image` among the inputs is uploaded first."""
        prompt = {
            number: {**node, "inputs": {k: await self._sent(v) for k, v in node["inputs"].items()}}
            for number, node in workflow.items()
        }
        listening = asyncio.create_task(self._listen())
        try:
            await self._listening.wait()
            self._submitting = asyncio.create_task(self._submit(prompt))
            await asyncio.shield(self._submitting)
            entry = await self._ending()
        finally:
            listening.cancel()
        if (status := entry.get("status") or {}).get("status_str", "success") != "success":
            raise _failure(self._host, status)
        return dict(entry["outputs"])

    async def _sent(self, value: Any) -> Any:
        if not isinstance(value, Image):
            return value
        file = (f"wireloom-{value.digest[:20]}{value.suffix}", value.data)
        stored = await self._host.json("/upload/image", Form(image=file))
        return "/".join(filter(None, [stored.get("subfolder"), stored["name"]]))

    async def _submit(self, prompt: Workflow) -> None:
        try:
            answer = await self._host.json("/prompt", {"prompt": prompt, "client_id": self._client})
        except Refused as refusal:
            if refusal.status == 400 and isinstance(refusal.body, dict):
                raise _refusal(self._host, refusal.body) from None
            raise
        self._id = answer["prompt_id"]
        # It would run the outputs that are sound, and skip the others.
        if answer.get("node_errors"):
            raise _refusal(self._host, answer)

    async def _place(self) -> str | None:
        queue = await self._host.json("/queue")
        for place in ("running", "pending"):
            if any(job[1] == self._id for job in queue[f"queue_{place}"]):
                return place
        return None

    async def _ending(self) -> dict[str, Any]:
        limits, pending = self._run.limits, False
        while True:
            self._news.clear()
            # In this order, a job that ends in between is found in the history.
            place = await self._place()
            if entry := (await self._host.json(f"/history/{self._id}")).get(self._id):
                return dict(entry)
            if place is None:
                raise NodeError(
                    f"{self._host.name} dropped the job: it restarted, or someone cleared its "
                    "queue. Run it again."
                )
            if pending != (pending := place == "pending"):
                self._run.status("waiting for ComfyUI's other work" if pending else "")
            if pending:
                self._last_sign = time.monotonic()
            elif time.monotonic() - self._last_sign > limits.first_token_seconds:
                silent = f"{self._host.name} made no progress for too many seconds"
                raise NodeError(limits.exceeded("first_token_seconds", silent))
            with suppress(TimeoutError):
                await asyncio.wait_for(self._news.wait(), POLL_SECONDS * 2)

    async def _listen(self) -> None:
        options, shown, step = self._host.client_options, None, (0, 1)
        try:
            request = options["auth"](httpx.Request("GET", self._host.url))
            signed = request.headers.get("Authorization")
            async with _Socket(
                f"ws{self._host.url.removeprefix('http')}/ws?clientId={self._client}",
                additional_headers={"Authorization": signed} if signed else None,
                proxy=options["trust_env"] or None,
                open_timeout=self._run.limits.connect_seconds,
                close_timeout=0,
                ping_interval=None,
                max_size=self._run.limits.reply_bytes,
            ) as socket:
                self._listening.set()
                async for frame in socket:
                    if isinstance(frame, bytes):
                        if not frame.startswith(_PREVIEW_FRAME):
                            continue
                        shown = await self._run.thread(preview, frame[8:]) or shown
                    else:
                        event = json.loads(frame)
                        if event["type"] == "executing" and event["data"]["node"] is None:
                            self._news.set()
                        if event["type"] != "progress":
                            continue
                        step = int(event["data"]["value"]), int(event["data"]["max"])
                    self._last_sign = time.monotonic()
                    self._run.progress(*step, "step {} of {}".format(*step), shown)
        except (OSError, WebSocketException, WireloomError, ValueError, LookupError, TypeError):
            pass
        finally:
            self._listening.set()

    async def cancel(self) -> None:
        if self._submitting is None:
            return
        await asyncio.gather(self._submitting, return_exceptions=True)
        await self._host.json("/queue", {"delete": [self._id]})
        # An old server ignores the id, and would stop anyone's job.
        if await self._place() == "running":
            await self._host.json("/interrupt", {"prompt_id": self._id})
