"""Which node types a model is offered for a request, and the schema that holds it to them."""

import math
import re
from collections import Counter
from collections.abc import Collection, Mapping
from typing import Any

from wireloom.catalog import AGENT_PREFIX, library
from wireloom.graph import Node
from wireloom.plan import Scope
from wireloom.schemas import Schema, object_of, one_of
from wireloom.signature import Port, Signature
from wireloom.values import BOOL, FLOAT, IMAGE, INT, JSON
from wireloom_nodes.authoring.steps import CODE, INPUT, LLM, WHEN

_TEXT: Schema = {"type": "string"}
_ID: Schema = {"type": "string", "pattern": "^[a-z][a-z0-9_]{0,30}$"}
_NAME: Schema = {"type": "string", "pattern": "^[A-Za-z][A-Za-z0-9_.]{0,40}$"}
_CONDITION: Schema = {
    "type": "string",
    "pattern": "^[a-z][a-z0-9_.]{0,40}(!?=[A-Za-z0-9_ ]{1,40})?$",
}
_SCALARS = {INT: "integer", FLOAT: "number", BOOL: "boolean"}
_LEFT_TO_THE_USER = ("model", "connection")
_MOST_STEPS, _MOST_ITEMS, _MOST_SOURCES = 10, 8, 4
_STEM = 5
_TELLING = 2.5
"""About the weight of a word that one type in twelve has in its description."""


def installed_types(scope: Scope) -> dict[str, Signature]:
    """Each type with the ports that a draft may set. A type with code has that and one input."""
    found = {}
    for name, kind in scope.sources.catalog.types.items():
        own = {CODE: Port(CODE), INPUT: Port(INPUT, required=False)}
        if not kind.function.__module__.startswith(__package__):
            found[name] = kind.signature._replace(inputs=own) if kind.code else kind.signature
    for name in (AGENT_PREFIX + one for one in (*scope.agents, *library())):
        if not (agent := scope.describe(Node(name))).faults:
            found[name] = agent.ports
    return {
        name: one._replace(inputs={k: port for k, port in one.inputs.items() if _is_offered(port)})
        for name, one in found.items()
    }


def _is_offered(port: Port) -> bool:
    everyday = not port.hint.advanced or IMAGE in (port.type, port.type.item)
    return port.required or (everyday and port.name not in _LEFT_TO_THE_USER)


def _stems(text: str) -> set[str]:
    return {word.removesuffix("s")[:_STEM] for word in re.findall(r"[^\W_]{3,}", text.lower())}


def shares_a_word(request: str, words: object) -> bool:
    return not _stems(request).isdisjoint(_stems(str(words)))


def _gist(name: str, signature: Signature) -> set[str]:
    return _stems(name.removeprefix(AGENT_PREFIX) + " " + signature.help.partition("\n\n")[0])


def matching(request: str, types: Mapping[str, Signature], offered: Collection[str]) -> list[str]:
    """The other types that share rare words with the request, best first. A word counts for
    nothing if it describes a type that is `offered` anyway."""
    gists = {name: _gist(name, signature) for name, signature in types.items()}
    spread = Counter(stem for gist in gists.values() for stem in gist)
    asked = _stems(request)
    telling = asked.difference(*(gists[name] for name in offered))

    def score(name: str) -> float:
        named = _stems(name.removeprefix(AGENT_PREFIX))
        rarity = sum(math.log(len(types) / spread[stem]) for stem in telling & gists[name])
        return rarity + _TELLING * bool(named and named <= asked)

    ranked = sorted(types.keys() - {*offered}, key=lambda name: (-score(name), name))
    return [name for name in ranked if score(name) >= _TELLING]


def summary(name: str, signature: Signature) -> str:
    ports = [port.name for port in signature.inputs.values() if port.required]
    ports = ports or [*signature.inputs][:1]
    sentence = " ".join(signature.help.partition("\n\n")[0].split()).partition(". ")[0]
    return f"{name}({', '.join(ports)}): {sentence}"


def _port_schema(port: Port) -> Schema:
    if port.choices:
        return one_of(list(port.choices))
    if port.type in _SCALARS:
        return {"anyOf": [{"type": _SCALARS[port.type]}, _TEXT]}
    if port.type.item:
        return {"anyOf": [{"type": "array", "items": _TEXT, "maxItems": _MOST_ITEMS}, _TEXT]}
    if port.type == JSON:
        return {"anyOf": [{"type": "object", "additionalProperties": _TEXT}, _TEXT]}
    return _TEXT


def _step_schemas(name: str, signature: Signature, ids: Schema) -> list[Schema]:
    ports = {port.name: _port_schema(port) for port in signature.inputs.values()}
    needed = [port.name for port in signature.inputs.values() if port.required]
    if name == LLM:
        ports[INPUT] = {"type": "array", "items": _NAME, "maxItems": _MOST_SOURCES}
    step = object_of({"id": ids, "type": one_of([name]), **ports, WHEN: _CONDITION})
    # A grammar writes the required keys first, so the instruction must be one of them.
    ways = [["prompt", INPUT], ["system", INPUT]] if name == LLM else [needed]
    return [step | {"required": ["id", "type", *way]} for way in ways]


def reply_schema(types: Mapping[str, Signature], existing: Collection[str]) -> Schema:
    odd = [name for name in existing if not re.fullmatch(_ID["pattern"], name)]
    ids = {"anyOf": [_ID, one_of(odd)]} if odd else _ID
    step = {"anyOf": [way for name, one in types.items() for way in _step_schemas(name, one, ids)]}
    steps: dict[str, Any] = {"type": "array", "items": step, "maxItems": _MOST_STEPS}
    if not existing:
        return object_of({"steps": steps | {"minItems": 1}})
    removed = {"type": "array", "items": one_of([*existing]), "maxItems": _MOST_STEPS}
    return object_of({"steps": steps, "remove": removed})
