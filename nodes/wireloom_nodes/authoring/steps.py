"""Steps: the flat notation in which a model reads and writes a graph.

A step is `{"id": …, "type": …, PORT: VALUE, …}`. In a value, `{name}` stands for another step's
result, else for an input of the graph. Wires, inputs, outputs and `each` all follow from that, so
there is little that a small model can get wrong.
"""

import re
from collections.abc import Mapping
from typing import Any

from wireloom.graph import CALL_PORT, INPUTS, Graph, Node, Ref, Source, placeholders
from wireloom.plan import Described, Scope
from wireloom.values import unspell

Step = dict[str, Any]
CODE, INPUT, WHEN = "code", "input", "when"
MENTION = re.compile(r"\{\{? *([^\W\d][\w-]*(?:\.[\w-]+)*) *\}\}?")


def main_output(node: Described) -> str:
    """What `{id}` stands for: the first output, or the text if that is only a flag or status."""
    outputs = node.ports.outputs
    first = next(iter(outputs), CALL_PORT)
    if first in outputs and outputs[first].type.name in ("bool", "int"):
        return next((name for name, port in outputs.items() if port.type.name == "text"), first)
    return first


def _mention(source: Source, nodes: Mapping[str, Described]) -> Any:
    if isinstance(source, list):
        return [_mention(ref, nodes) for ref in source]
    if source.node == INPUTS:
        return f"{{{'.'.join((source.port, *source.path))}}}"
    usual = source.node in nodes and source.port in (main_output(nodes[source.node]), CALL_PORT)
    return f"{{{source.node}}}" if usual and not source.path else f"{{{source}}}"


def _step(name: str, node: Node, nodes: Mapping[str, Described]) -> Step:
    ports = nodes[name].ports.inputs
    wired = {port: _mention(source, nodes) for port, source in node.wires.items()}
    fillers = {
        port: text for port, text in wired.items() if port in ports and ports[port].placeholder
    }

    def spelled(value: Any) -> Any:
        if type(value) is not str:
            return unspell(value)
        return placeholders.PLACEHOLDER.sub(
            lambda found: str(fillers.get(found[1], found[0])), value
        )

    step: Step = {"id": name, "type": node.type}
    if CODE in node.keys:
        step[CODE] = node.keys[CODE]
        first = next(iter(ports), "")
        step |= {INPUT: wired.pop(first)} if first in wired else {}
    step |= {port: spelled(value) for port, value in node.values.items()}
    return step | {port: text for port, text in wired.items() if port not in fillers}


def steps_of(graph: Graph, scope: Scope) -> dict[str, Step]:
    nodes = {name: scope.describe(node) for name, node in graph.nodes.items()}
    return {name: _step(name, node, nodes) for name, node in graph.nodes.items()}


def mentions(value: Any) -> list[Ref]:
    """A mention without a dot has an empty port."""
    if isinstance(value, list):
        return [ref for item in value for ref in mentions(item)]
    return [Ref.parse(text) for text in MENTION.findall(value)] if isinstance(value, str) else []
