"""A node's `call`, as a model sees it: a name, arguments, and a result in words."""

import re
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from wireloom.errors import CallFailed
from wireloom.pack import Context
from wireloom.schemas import Schema, inlined, object_of, rewritten
from wireloom.signature import input_port, json_schema
from wireloom.values import Call, Table, to_json, to_text
from wireloom_nodes.llm.structured import notes

RESULT_CHARACTERS = 24_000
"""How much of a result a model is shown. The whole of it is still the node's output."""

WHOLE_ARGUMENTS = "input"
"""A call whose only input has this name and a `schema` takes a model's arguments there, whole."""

BESIDE_THE_RESULT = ("messages", "thinking", "usage", "error", "rounds")


class Tool(NamedTuple):
    name: str
    call: Call
    parameters: Schema

    @property
    def takes_arguments(self) -> bool:
        schema = self.parameters
        return bool(schema.get("properties") or schema.get("additionalProperties"))

    def offer(self) -> dict[str, Any]:
        """Ollama keeps few keywords, and no server follows a `$ref` in every template."""

        def in_words(part: Schema) -> Schema:
            return part | {"description": notes(part)} if notes(part) else part

        parameters = {"type": "object", "properties": {}, **inlined(self.parameters)}
        parameters = rewritten(parameters, in_words)
        return {"name": self.name, "description": self.call.help, "parameters": parameters}

    async def use(self, run: Context, arguments: Any) -> str:
        """Raises CallFailed."""
        # A small model invents arguments where there are none.
        arguments = arguments if self.takes_arguments else {}
        if not isinstance(arguments, dict):
            raise CallFailed(self.name, "its arguments must be a JSON object.")
        if _takes_them_whole(self.call):
            outputs = await run.call(self.call, {WHOLE_ARGUMENTS: arguments})
            return result_text({"text": outputs["text"]})
        # A speaker may be handed these, but a model gets only what it was offered.
        for name in arguments.keys() & set(self.call.spoken) - self.parameters["properties"].keys():
            raise CallFailed(self.name, f"a caller cannot give it '{name}'.")
        needed = self.parameters["required"]
        given = {k: v for k, v in arguments.items() if v is not None or k in needed}
        return result_text(await run.call(self.call, given))


def _takes_them_whole(call: Call) -> bool:
    return list(call.inputs) == [WHOLE_ARGUMENTS] and "schema" in call.inputs[WHOLE_ARGUMENTS]


def _parameters(call: Call) -> Schema:
    if _takes_them_whole(call):
        return dict(call.inputs[WHOLE_ARGUMENTS]["schema"])
    if not call.inputs and "prompt" in call.spoken:
        return object_of({"prompt": {"type": "string", "description": "What to ask it."}})
    return json_schema({name: input_port(name, spec) for name, spec in call.inputs.items()})


def tools_of(calls: Iterable[Call]) -> dict[str, Tool]:
    """By names that every server takes. Different calls of one name are numbered."""
    tools: dict[str, Tool] = {}
    for call in calls:
        if call is not None and all(call != tool.call for tool in tools.values()):
            name = unused(re.sub(r"[^\w-]", "_", call.name)[:60], tools)
            tools[name] = Tool(name, call, _parameters(call))
    return tools


def unused(name: str, taken: Mapping[str, Any]) -> str:
    numbered = (f"{name}_{number}" for number in range(2, len(taken) + 3))
    return next(one for one in (name, *numbered) if one not in taken)


def result_text(outputs: Mapping[str, Any]) -> str:
    """One result as text and several as JSON. If it is long, its end says what is left out."""
    results = {k: v for k, v in outputs.items() if k not in BESIDE_THE_RESULT} or dict(outputs)
    if results.keys() == {"text", "data"}:
        del results["data"]
    value = next(iter(results.values())) if len(results) == 1 else to_json(results)
    if isinstance(value, Table):
        text, whole = to_text(Table(value.columns, value.rows[:RESULT_CHARACTERS])), len(value)
        shown = text[:RESULT_CHARACTERS].count("\n") - 2
        left_out = f"[Only the first {max(shown, 0):,} of {whole:,} rows are shown.]"
        kept = text[:RESULT_CHARACTERS].rpartition("\n")[0]
    else:
        text = to_text(to_json(value) if isinstance(value, list) else value) if results else "Done."
        left_out = f"[{len(text) - RESULT_CHARACTERS:,} more characters are not shown.]"
        kept = text[:RESULT_CHARACTERS]
    return text if len(text) <= RESULT_CHARACTERS else f"{kept}\n{left_out}"
