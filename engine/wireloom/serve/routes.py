"""Starting, following, answering and stopping runs over HTTP."""

import asyncio
from collections.abc import AsyncIterator, Mapping
from typing import Any

from sse_starlette import EventSourceResponse
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from wireloom.errors import list_failures, suggest
from wireloom.event_text import event_json, event_name
from wireloom.events import Status
from wireloom.plan import Plan
from wireloom.runtime import Outcome
from wireloom.serve.payload import DATA_URL, dumps, outputs_json, schema_of
from wireloom.serve.runs import Runs, ServedRun
from wireloom.serve.web import Refusal, error_body, read_object, reply, settled_or_abandoned

_CODES = {"running": 202, "waiting": 202, "done": 200, "failed": 500, "stopped": 409}


def why_not_done(outcome: Outcome) -> str:
    """Without the lines of code that a failure's detail quotes."""
    failures = [failure._replace(detail="") for failure in outcome.failures]
    return list_failures(failures) or "The run was stopped."


def _state(run: ServedRun) -> dict[str, Any]:
    if not run.ended.done():
        questions = [
            {"at": one.at, "prompt": one.prompt, "default": one.default, "schema": one.schema}
            for one in run.run.questions()
        ]
        status = "waiting" if questions else "running"
        return {"id": run.id, "status": status, **outputs_json({"questions": questions})}
    outcome = run.ended.result()
    state: dict[str, Any] = {"id": run.id, "status": outcome.status}
    try:
        state["outputs"] = outputs_json(outcome.outputs)
    except OSError as error:
        return state | {"status": "failed"} | error_body(f"An output is gone: {error}", "failed")
    state |= {"usage": outcome.usage._asdict(), "passed": list(map(str, outcome.passed))}
    if outcome.status is not Status.DONE:
        state |= error_body(why_not_done(outcome), outcome.status)
    return state


async def _stream(run: ServedRun, after: int, owner: Runs | None) -> AsyncIterator[dict[str, str]]:
    try:
        yield {"event": "run", "data": dumps({"id": run.id})}
        async for number, event in run.events(after):
            data = event_json(event).encode(errors="backslashreplace").decode()
            yield {"event": event_name(event), "id": str(number), "data": data}
        yield {"event": "result", "data": dumps(_state(run))}
    finally:
        if owner:
            owner.drop(run)


def _wants(request: Request, name: str, usual: bool) -> bool:
    return request.query_params.get(name, str(usual)).lower() not in ("false", "0", "no")


class GraphRoutes:
    def __init__(self, plans: Mapping[str, Plan], runs: Runs) -> None:
        self._plans, self._runs = plans, runs
        self.routes = [
            Route("/graphs/{name}", self.start, methods=["POST"]),
            Route("/graphs/{name}", self.describe),
            Route("/graphs", self.describe_all),
            Route("/runs/{id}", self.look),
            Route("/runs/{id}", self.stop, methods=["DELETE"]),
            Route("/runs/{id}/events", self.follow),
            Route("/runs/{id}/answers", self.answer, methods=["POST"]),
        ]

    def _plan(self, request: Request) -> Plan:
        name = request.path_params["name"]
        if name not in self._plans:
            hint = suggest(name, self._plans, "There are")
            raise Refusal(404, f"No graph is served as '{name}'.{hint}")
        return self._plans[name]

    def _run(self, request: Request) -> ServedRun:
        if run := self._runs.find(request.path_params["id"]):
            return run
        raise Refusal(404, "There is no such run, or it ended too long ago.")

    @staticmethod
    def _description(plan: Plan) -> dict[str, Any]:
        inputs, outputs, text = plan.signature
        return {
            "help": text,
            "inputs": schema_of(inputs, DATA_URL),
            "outputs": schema_of(outputs, DATA_URL, outputs=True),
        }

    async def describe(self, request: Request) -> Response:
        return reply(self._description(self._plan(request)))

    async def describe_all(self, request: Request) -> Response:
        return reply({name: self._description(plan) for name, plan in self._plans.items()})

    async def start(self, request: Request) -> Response:
        plan = self._plan(request)
        self._runs.check_room()
        run = self._runs.start(plan, await read_object(request, plan.scope.sources.limits))
        if _wants(request, "stream", "text/event-stream" in request.headers.get("accept", "")):
            return EventSourceResponse(_stream(run, 0, self._runs), headers=_location(run))
        if not _wants(request, "wait", True):
            return reply(_state(run), 202, _location(run))
        await settled_or_abandoned(run, request)
        response = _result(run)
        self._runs.forget(run.id)
        return response

    async def look(self, request: Request) -> Response:
        run = self._run(request)
        if _wants(request, "wait", False):
            await run.settled()
        return reply(_state(run))

    async def stop(self, request: Request) -> Response:
        run = self._run(request)
        run.run.stop()
        await asyncio.wait([run.ended])
        return reply(_state(run))

    async def follow(self, request: Request) -> Response:
        last = request.headers.get("last-event-id", "")[:18]
        after = int(last) if last.isdecimal() else 0
        return EventSourceResponse(_stream(self._run(request), after, None))

    async def answer(self, request: Request) -> Response:
        run = self._run(request)
        body = await read_object(request, run.plan.scope.sources.limits)
        waiting = [question.at for question in run.run.questions()]
        at = body.get("at", waiting[0] if len(waiting) == 1 else None)
        if not waiting:
            raise Refusal(409, "The run is not waiting for an answer.")
        if "answer" not in body or at not in waiting:
            raise Refusal(
                422, f'Send {{"at": AT, "answer": ANSWER}}, where AT is one of {waiting}.'
            )
        run.run.answer(at, body["answer"])
        if _wants(request, "wait", True):
            await run.settled()
        return _result(run)


def _location(run: ServedRun) -> dict[str, str]:
    return {"Location": f"/runs/{run.id}"}


def _result(run: ServedRun) -> Response:
    """The bare outputs if it is done, else its state."""
    state = _state(run)
    code = _CODES[state["status"]]
    if code == 200:
        passed = {"Wireloom-Failures-Passed": str(len(state["passed"]))}
        return reply(state["outputs"], headers=passed if state["passed"] else None)
    return reply(state, code, _location(run) if code == 202 else None)
