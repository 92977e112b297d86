"""Steps: the flat notation in which a model reads and writes a graph.

A step is `{"id": …, "type": …, PORT: VALUE, …}`. In a value, `{name}` stands for another step's
result, else for an input of the graph. Wires, inputs, outputs and `each` all follow from that, so
there is little that a small model can get wrong. An `llm` also lists what it works on as its
`input`: a schema can demand that, but not a mention within a prompt.
"""

import re
from collections.abc import Mapping
from typing import Any

from wireloom.graph import CALL_PORT, INPUTS, Graph, Node, Ref, Source, placeholders
from wireloom.plan import Described, Scope
from wireloom.values import unspell

Step = dict[str, Any]
CODE, INPUT, LLM, WHEN = "code", "input", "llm", "when"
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


def with_input(step: Step) -> Step:
    """As a model is to write it."""
    if step["type"] != LLM:
        return step
    return step | {INPUT: [*dict.fromkeys(map(str, mentions(step.get("prompt"))))]}


def without_input(step: Step, before: Step) -> Step:
    """An `llm` whose `input` is mentioned at the end of its prompt, unless it is already."""
    if step["type"] != LLM or INPUT not in step:
        return step
    step, given = {key: value for key, value in step.items() if key != INPUT}, step[INPUT]
    prompt = str(step.get("prompt", before.get("prompt", "")))
    present = {ref.node for ref in mentions([*(before | step).values()])}
    names = [str(one).strip("{} ") for one in (given if isinstance(given, list) else [given])]
    names = [one for one in dict.fromkeys(names) if one and Ref.parse(one).node not in present]
    added = [f"{one}: {{{one}}}" if prompt or names[1:] else f"{{{one}}}" for one in names]
    return step | {"prompt": "\n\n".join([prompt, *added]).lstrip()} if added else step
