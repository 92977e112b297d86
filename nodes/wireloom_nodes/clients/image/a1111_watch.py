"""One job on an AUTOMATIC1111 server, whose progress and interrupt all its users share."""

import asyncio
import base64
import itertools
import uuid
from contextlib import suppress
from typing import Any

from wireloom.errors import WireloomError
from wireloom.pack import Context
from wireloom_nodes.clients.host import Host, Refused
from wireloom_nodes.clients.image.server import POLL_SECONDS, preview

API = "/sdapi/v1"
_POLLS_PER_PREVIEW = 3


async def optional(host: Host, path: str, shape: type, body: Any = None) -> Any:
    """An empty `shape` if this server lacks the route."""
    try:
        answer = await host.json(path, body)
    except Refused as refusal:
        if refusal.status == 401:
            raise
        return shape()
    return answer if isinstance(answer, shape) else shape()


class Watch:
    def __init__(self, host: Host, run: Context) -> None:
        self.task = f"task(wireloom-{uuid.uuid4().hex})"
        self._host, self._run = host, run
        self._interrupted = self._first_in_line = False

    async def _progress(self, picture: bool = False) -> tuple[dict[str, Any], dict[str, Any]]:
        """The server's report, and the `state` in it."""
        path = f"{API}/progress?skip_current_image={str(not picture).lower()}"
        now = await optional(self._host, path, dict)
        return now, now["state"] if isinstance(now.get("state"), dict) else {}

    async def begin(self) -> None:
        now, state = await self._progress()
        self._first_in_line = bool(now) and not state.get("job_count")

    async def _ours(self) -> dict[str, Any]:
        """Whether our job is `active` or `queued`."""
        asked = {"id_task": self.task, "live_preview": False}
        told = await optional(self._host, "/internal/progress", dict, asked)
        # Under --nowebui that route is absent. A server that was idle is then working for us.
        return dict(told or {"active": self._first_in_line})

    async def follow(self) -> None:
        queued, shown = False, None
        with suppress(WireloomError, ValueError):
            for poll in itertools.count():
                await asyncio.sleep(POLL_SECONDS)
                ours = await self._ours()
                if queued != (queued := bool(ours.get("queued"))):
                    self._run.status("waiting for the image server's other work" if queued else "")
                if queued:
                    continue
                active = bool(ours.get("active"))
                now, state = await self._progress(active and poll % _POLLS_PER_PREVIEW == 0)
                if not isinstance(done := now.get("progress"), int | float):
                    return
                # The next job clears the flag, so it is noted while ours still runs.
                self._interrupted |= active and _halted(state)
                if active and isinstance(encoded := now.get("current_image"), str):
                    shown = await self._run.thread(preview, base64.b64decode(encoded)) or shown
                step, steps = state.get("sampling_step"), state.get("sampling_steps")
                label = f"step {step} of {steps}" if steps else "painting"
                self._run.progress(min(done, 0.99), 1, label, shown)

    async def was_interrupted(self) -> bool:
        """An interrupted job still answers 200, with whatever it had painted."""
        with suppress(WireloomError):
            return self._interrupted or _halted((await self._progress())[1])
        return False

    async def interrupt(self) -> None:
        """Once our job is the one running. Where that is unknown, it is left to finish."""
        while (ours := await self._ours()).get("queued"):
            await asyncio.sleep(POLL_SECONDS)
        if ours.get("active"):
            await self._host.json(f"{API}/interrupt", {})


def _halted(state: dict[str, Any]) -> bool:
    return bool(state.get("interrupted") or state.get("skipped"))
