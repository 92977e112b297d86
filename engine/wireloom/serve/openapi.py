"""The server's description in OpenAPI 3.1."""

from collections.abc import Mapping
from importlib.metadata import version
from typing import Any
from urllib.parse import quote

from wireloom.plan import Plan
from wireloom.serve.chat import can_chat
from wireloom.serve.payload import DATA_URL, schema_of

_TEXT, _OBJECT = {"type": "string"}, {"type": "object"}
_RUN, _ERROR = ({"$ref": f"#/components/schemas/{name}"} for name in ("Run", "Error"))
_EVENTS = {"text/event-stream": {"schema": _TEXT}}
_ID = {"name": "id", "in": "path", "required": True, "schema": _TEXT}


def _object(required: str = "", **fields: Any) -> dict[str, Any]:
    return {"type": "object", "properties": fields, "required": required.split()}


def _json(description: str, schema: Any, other: Mapping[str, Any] | None = None) -> dict[str, Any]:
    content = {"application/json": {"schema": schema}, **(other or {})}
    return {"description": description, "content": content}


def _flag(name: str, default: bool, description: str) -> dict[str, Any]:
    schema = {"type": "boolean", "default": default}
    return {"name": name, "in": "query", "description": description, "schema": schema}


def _operation(name: str, summary: str, responses: dict[str, Any], **more: Any) -> dict[str, Any]:
    refused = {"4XX": _json("Refused. 429 means that too many runs are under way.", _ERROR)}
    return {"operationId": name, "summary": summary, "responses": responses | refused, **more}


_NOT_DONE = {
    "202": _json("The run goes on, or waits for an answer.", _RUN),
    "409": _json("The run was stopped.", _RUN),
    "500": _json("The run failed.", _RUN),
}
_WAIT = _flag("wait", True, "Wait for the run's end or its next question.")
_STATE = {"200": _json("The run as it is now.", _RUN)}
_QUESTION = _object("at prompt", at=_TEXT, prompt=_TEXT, default={}, schema={})
_PROBLEM = _object("message", message=_TEXT, type=_TEXT)
_SCHEMAS = {
    "Error": _object("error", error=_PROBLEM),
    "Run": _object(
        "id status",
        id=_TEXT,
        status={"enum": ["running", "waiting", "done", "failed", "stopped"]},
        questions={"type": "array", "items": _QUESTION},
        outputs=_OBJECT,
        usage=_OBJECT,
        passed={"type": "array", "items": _TEXT},
        error=_PROBLEM,
    ),
}
_RUN_PATHS = {
    "/graphs": {
        "get": _operation("list_graphs", "The graphs", {"200": _json("By name.", _OBJECT)})
    },
    "/runs/{id}": {
        "parameters": [_ID],
        "get": _operation(
            "get_run", "A run", _STATE, parameters=[_flag("wait", False, _WAIT["description"])]
        ),
        "delete": _operation("stop_run", "Stop a run", _STATE),
    },
    "/runs/{id}/events": {
        "parameters": [_ID],
        "get": _operation(
            "follow_run", "Follow a run", {"200": {"description": "Events.", "content": _EVENTS}}
        ),
    },
    "/runs/{id}/answers": {
        "parameters": [_ID],
        "post": _operation(
            "answer_run",
            "Answer a run's question",
            {"200": _json("The outputs.", _OBJECT), **_NOT_DONE},
            parameters=[_WAIT],
            requestBody=_json("The answer.", _object("answer", at=_TEXT, answer={})),
        ),
    },
}


def _graph_path(name: str, plan: Plan) -> dict[str, Any]:
    inputs, outputs, text = plan.signature
    done = _json("The outputs.", schema_of(outputs, DATA_URL, outputs=True), _EVENTS)
    return {
        "post": _operation(
            f"run_{name}",
            text or f"Run {name}",
            {"200": done, **_NOT_DONE},
            parameters=[_WAIT, _flag("stream", False, "Answer with server-sent events.")],
            requestBody=_json("The inputs.", schema_of(inputs, DATA_URL)),
        )
    }


def _chat_paths(models: list[str]) -> dict[str, Any]:
    request = _object(
        "model messages",
        model={"enum": models},
        messages={"type": "array", "items": _OBJECT},
        stream={"type": "boolean"},
        inputs=_OBJECT,
    )
    answered = {"200": _json("As in OpenAI's API.", _OBJECT, _EVENTS)}
    return {
        "/v1/models": {
            "get": _operation("list_models", "The models", {"200": _json("A list.", _OBJECT)})
        },
        "/v1/chat/completions": {
            "post": _operation("chat", "Chat", answered, requestBody=_json("The chat.", request))
        },
    }


def describe(plans: Mapping[str, Plan]) -> dict[str, Any]:
    paths = {f"/graphs/{quote(name)}": _graph_path(name, plan) for name, plan in plans.items()}
    models = [name for name, plan in plans.items() if can_chat(plan)]
    return {
        "openapi": "3.1.0",
        "info": {"title": "wireloom", "version": version("wireloom")},
        "paths": paths | _RUN_PATHS | (_chat_paths(models) if models else {}),
        "security": [{"token": []}],
        "components": {
            "schemas": _SCHEMAS,
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
        },
    }
