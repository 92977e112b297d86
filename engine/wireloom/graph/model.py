"""Graphs and nodes. Nothing changes one in place, so unchanged parts are shared between copies."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from wireloom.errors import WireloomError
from wireloom.graph.refs import Source

INPUTS, OUTPUTS = "inputs", "outputs"
CALL_PORT = "call"
"""The output that every node has besides those of its signature: the node itself."""

Point = tuple[float, float]

# These characters have a meaning in references, addresses or placeholders.
_NAME = re.compile(r"[^\s./\\\[\]{}=]+( [^\s./\\\[\]{}=]+)*")


def check_name(name: str) -> None:
    """Refuse a name that a node, input, output or agent cannot have."""
    if not name.isidentifier() and not _NAME.fullmatch(name):
        raise WireloomError(f"'{name}' cannot be a name. Use some text without . / \\ [ ] {{ }} =")


class Node(NamedTuple):
    """`values` is the file's `with`, `wires` its `from`, and `keys` all the rest, known or not."""

    type: str
    values: Mapping[str, Any] = {}
    wires: Mapping[str, Source] = {}
    keys: Mapping[str, Any] = {}


@dataclass(frozen=True, slots=True)
class Graph:
    """Each of `inputs` has `type`, and perhaps `default`, `help` and `choices`.

    `layout` places nodes by id, and inputs and outputs as `inputs.NAME` and `outputs.NAME`.
    An output that is not wired yet is None. `keys` holds the file's other top-level keys.
    """

    name: str = ""
    help: str = ""
    inputs: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    nodes: Mapping[str, Node] = field(default_factory=dict)
    outputs: Mapping[str, Source | None] = field(default_factory=dict)
    agents: Mapping[str, "Graph"] = field(default_factory=dict)
    layout: Mapping[str, Point] = field(default_factory=dict)
    keys: Mapping[str, Any] = field(default_factory=dict)
