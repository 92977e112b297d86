"""Graphs as the tools of an MCP server, over standard input and output."""

import asyncio
import base64
import contextlib
import json
import re
import time
from collections.abc import Mapping
from importlib.metadata import version
from pathlib import Path
from typing import Any

from mcp import MCPError, types
from mcp.server import Server, ServerRequestContext
from mcp.server.stdio import stdio_server

from wireloom.attachments import as_file
from wireloom.errors import InputError, WireloomError, counted, list_failures, suggest
from wireloom.events import Asked, Ended, Failed, Finished, Progress
from wireloom.plan import Plan
from wireloom.questions import choices_of, form_of
from wireloom.serve.payload import DATA_URL, dumps, media_type, schema_of
from wireloom.serve.runs import Runs, ServedRun
from wireloom.settings import mask
from wireloom.values import File, Image, to_json, to_text

Result = types.CallToolResult | types.InputRequiredResult
_PROGRESS_SECONDS = 1.0
_SHOWN_AS_THEY_ARE = ("png", "jpeg", "gif", "webp")


def _failure(message: str) -> types.CallToolResult:
    return types.CallToolResult(content=[types.TextContent(text=message)], is_error=True)


def _form(question: Asked) -> types.ElicitRequestFormParams:
    """MCP's forms hold only plain fields, so data is typed as JSON."""
    form, message = form_of(question), question.prompt
    field: dict[str, Any] = {"type": "boolean" if form == "yes or no" else "string"}
    if form == "choice":
        field["enum"] = list(map(to_text, choices_of(question)))
    elif form == "data":
        message += f"\n\nAnswer with JSON that fits {to_text(question.schema)}"
    if question.default is not None:
        field["default"] = question.default if form == "yes or no" else to_text(question.default)
    schema = {"type": "object", "properties": {"answer": field}, "required": ["answer"]}
    return types.ElicitRequestFormParams(message=message, requested_schema=schema)


def _answer(run: ServedRun, at: str, reply: Any) -> None:
    """A question stays open if the answer does not fit. A refusal stops the run."""
    if isinstance(reply, types.ElicitResult) and reply.action == "accept":
        with contextlib.suppress(InputError):
            run.run.answer(at, (reply.content or {}).get("answer", ""))
    else:
        run.run.stop()


async def _report(run: ServedRun, context: ServerRequestContext[Any]) -> None:
    """In nodes done. MCP wants a number that always grows, so any sign of life adds a sliver."""
    nodes, done, shown, last = run.plan.nodes, 0, 0.0, 0.0
    async for _, event in run.events():
        node = re.split(r"[/\[]", event.at)[0]
        if type(event) in (Finished, Failed, Ended) and event.at in nodes:
            done += 1
            shown, message = float(done), f"{node} is done"
        elif node and time.monotonic() - last > _PROGRESS_SECONDS:
            share = event.done / event.total if type(event) is Progress and event.total else 0
            shown = max(shown + (done + 1 - shown) / 1000, done + min(share, 0.99))
            message = f"{node} is running"
        else:
            continue
        last = time.monotonic()
        await context.session.report_progress(shown, len(nodes), message)


class Tools:
    """Pictures go to the client, and are also saved in `out`. Paths must be within `readable`."""

    def __init__(
        self, plans: Mapping[str, Plan], runs: Runs, out: Path, readable: Path | None
    ) -> None:
        self._plans, self._runs, self._out, self._readable = plans, runs, out, readable

    async def listed(self, *_: object) -> types.ListToolsResult:
        files = f"A path within {self._readable}, or a data: URL." if self._readable else DATA_URL
        return types.ListToolsResult(
            tools=[
                types.Tool(
                    name=name,
                    description=plan.signature.help or f"Run the graph {plan.name}.",
                    input_schema=schema_of(plan.signature.inputs, files),
                    output_schema=schema_of(plan.signature.outputs, "Its path.", outputs=True),
                )
                for name, plan in self._plans.items()
            ]
        )

    async def call(
        self, context: ServerRequestContext[Any], params: types.CallToolRequestParams
    ) -> Result:
        if params.name not in self._plans:
            hint = suggest(params.name, self._plans, "There are")
            raise MCPError(types.INVALID_PARAMS, f"There is no tool '{params.name}'.{hint}")
        try:
            run = self._begin(params)
        except WireloomError as error:
            return _failure(str(error))
        reporting = asyncio.create_task(_report(run, context))
        try:
            if asking := await self._until_end(run, context, params.input_responses or {}):
                return asking
            await reporting
            return self._result(run)
        except BaseException:
            run.run.stop()
            raise
        finally:
            reporting.cancel()
            self._runs.forget(run.id)

    def _begin(self, params: types.CallToolRequestParams) -> ServedRun:
        if not params.request_state:
            plan = self._plans[params.name]
            return self._runs.start(plan, params.arguments or {}, self._readable)
        if run := self._runs.find(params.request_state):
            return run
        raise WireloomError("The run that asked has ended. Call the tool again.")

    async def _until_end(
        self, run: ServedRun, context: ServerRequestContext[Any], replies: Mapping[str, Any]
    ) -> types.InputRequiredResult | None:
        """Older clients are asked during the call. Newer ones call again with the answers."""
        session = context.session
        can_ask = getattr(session.client_capabilities, "elicitation", None) is not None
        while True:
            for at, reply in replies.items():
                _answer(run, at, reply)
            refused = any(getattr(one, "action", "") != "accept" for one in replies.values())
            if refused or not can_ask:
                await run.settled()
                run.run.park()
                await asyncio.wait([run.ended])
            await run.settled()
            if run.ended.done():
                return None
            forms = {question.at: _form(question) for question in run.run.questions()}
            if not session.can_send_request:
                requests: Any = {at: types.ElicitRequest(params=one) for at, one in forms.items()}
                return types.InputRequiredResult(input_requests=requests, request_state=run.id)
            replies = {
                at: await session.elicit_form(one.message, one.requested_schema, context.request_id)
                for at, one in list(forms.items())[:1]
            }

    def _result(self, run: ServedRun) -> types.CallToolResult:
        outcome = run.ended.result()
        pictures: list[types.ImageContent] = []

        def path_of(value: Image | File | bytes) -> str:
            path = as_file(value, self._out / re.sub(r"[^\w-]+", "_", run.plan.name))
            if isinstance(value, File) and media_type(value).startswith("image/"):
                value = Image(path)
            if isinstance(value, Image):
                with contextlib.suppress(OSError):  # a drawing such as SVG
                    pictures.append(_picture(value))
            return str(path)

        try:
            outputs = json.loads(dumps(to_json(outcome.result(), path_of)))
        except (WireloomError, OSError) as error:
            return _failure(mask(str(error)))
        values = list(outputs.values())
        texts = [values[0] if len(values) == 1 and isinstance(values[0], str) else dumps(outputs)]
        if outcome.passed:
            count = counted(len(outcome.passed), "failure")
            texts.append(f"on_error let {count} pass:\n{list_failures(outcome.passed)}")
        content: Any = [*(types.TextContent(text=text) for text in texts), *pictures]
        return types.CallToolResult(content=content, structured_content=outputs)


def _picture(image: Image) -> types.ImageContent:
    if image.format not in _SHOWN_AS_THEY_ARE:
        image = Image.from_pil(image.to_pil())
    data = base64.b64encode(image.data).decode()
    return types.ImageContent(data=data, mime_type=media_type(image))


async def serve_tools(tools: Tools) -> None:
    """Until the client closes our input. Meanwhile, whatever is printed goes to standard error."""
    server: Server[Any] = Server(
        "wireloom", version=version("wireloom"), on_list_tools=tools.listed, on_call_tool=tools.call
    )
    async with stdio_server() as (reading, writing):
        await server.run(reading, writing, server.create_initialization_options())
