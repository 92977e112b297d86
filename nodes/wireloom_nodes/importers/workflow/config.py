"""The agents in a Dynamic Agent Workflow config, with their names and lists put in one form."""

import json
from dataclasses import dataclass, field
from typing import Any

from wireloom_nodes.importers.draft import clean_name

TYPES = ("proc", "template", "txt2txt", "workflow")
_BODIES = {"function_def": "proc", "steps": "workflow", "prompt": "template"}


@dataclass
class Step:
    """`extras` are names that it does not list, but that its result seems to set."""

    agent: str
    params: dict[str, Any]
    outputs: list[str]
    original: Any
    extras: list[str] = field(default_factory=list)

    @property
    def reads(self) -> list[str]:
        return [name for value in self.params.values() if (name := variable_in(value))]


@dataclass(frozen=True)
class Agent:
    name: str
    type: str
    help: str
    inputs: list[str]
    optional: list[str]
    outputs: list[str]
    defaults: dict[str, Any]
    function: str
    source: str
    prompt: str
    steps: list[Step]
    original: Any

    @property
    def ports(self) -> list[str]:
        return list(dict.fromkeys(self.inputs + self.optional))


def shown(original: Any) -> str:
    return json.dumps(original, indent=2, ensure_ascii=False)


def variable_in(value: Any) -> str:
    """The name in `$name`. A price such as $5 is no name."""
    if isinstance(value, str) and value[:1] == "$" and "\n" not in value:
        name = value[1:].strip()
        return clean_name(name) if name[:1].isalpha() or name[:1] == "_" else ""
    return ""


def fields_of(data: Any) -> dict[str, Any]:
    return {key.strip().lower(): one for key, one in data.items()} if type(data) is dict else {}


def _text(value: Any) -> str:
    if isinstance(value, list):
        return "\n".join(map(_text, value))
    return "" if value is None else value if isinstance(value, str) else shown(value)


def _names(value: Any) -> list[str]:
    names = value if isinstance(value, list | dict) else [] if value is None else [value]
    return [clean_name(str(name)) for name in names]


def _by_name(value: Any) -> dict[str, Any]:
    return {clean_name(key): one for key, one in value.items()} if type(value) is dict else {}


def _step(data: Any) -> Step:
    fields = fields_of(data)
    sound = type(fields.get("params") or {}) is dict
    agent = _text(fields.get("agent")).strip() if sound else ""
    outputs = _names(fields.get("output", fields.get("outputs")))
    return Step(agent, _by_name(fields.get("params")), outputs, data)


def _type(fields: dict[str, Any]) -> str:
    implied = next((kind for key, kind in _BODIES.items() if key in fields), "")
    return _text(fields.get("type")).strip().lower() or implied


def _agent(name: str, data: Any) -> Agent:
    fields = fields_of(data)
    steps = fields.get("steps") or []
    return Agent(
        name,
        _type(fields),
        _text(fields.get("help")),
        _names(fields.get("inputs")),
        _names(fields.get("optional_inputs")),
        _names(fields.get("outputs")) or ["result"],
        _by_name(fields.get("defaults")),
        _text(fields.get("function")).strip() or name,
        _text(fields.get("function_def")),
        _text(fields.get("prompt")),
        [_step(step) for step in (steps if type(steps) is list else [steps])],
        data,
    )


def _is_agent(data: Any) -> bool:
    fields = fields_of(data)
    marked = "type" in fields or {"inputs", "outputs"} <= fields.keys()
    return marked and _type(fields) in TYPES and not fields.keys().isdisjoint(_BODIES)


def agents_in(data: Any, file_name: str) -> dict[str, Agent]:
    """From a whole config, its agents alone, or one agent. Empty if the data is none of those."""
    if _is_agent(data):
        data = {_text(fields_of(data).get("function")).strip() or file_name: data}
    elif type(inner := fields_of(data).get("agents")) is dict and not _is_agent(inner):
        data = inner
    if type(data) is not dict or not any(map(_is_agent, data.values())):
        return {}
    named: dict[str, Agent] = {}
    for name, one in data.items():
        name = name if name.strip() in data else name.strip()
        named[name] = _agent(name, one)
    return named
