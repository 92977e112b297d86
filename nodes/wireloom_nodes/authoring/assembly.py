"""From a model's steps to a graph."""

import contextlib
import graphlib
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any

from wireloom.graph import CALL_PORT, INPUTS, Graph, Node, Ref, edits, placeholders, refs_of
from wireloom.plan import Described, Scope
from wireloom.signature import Port
from wireloom.values import ANY, BOOL, JSON, TABLE, TEXT, Type, is_call, parse_type
from wireloom_nodes.authoring.steps import (
    CODE,
    INPUT,
    MENTION,
    WHEN,
    Step,
    main_output,
    mentions,
    steps_of,
    without_input,
)

_ADDRESS = re.compile(r"https?://[^\s\"'<>]*[^\s\"'<>.,;:!?)]")
_FILE_NAME = re.compile(r"(?<![\w@./~:-])[\w./~-]*\w\w\.[A-Za-z][A-Za-z0-9]{1,4}\b(?![@/])")
_CONDITION = re.compile(r"\{*([\w.-]+)\}*\s*(?:(!=|==?)\s*[\"']?(.*?)[\"']?)?")


def _identifier(text: object) -> str:
    name = re.sub(r"\W+|^(?=\d)", "_", str(text).strip(" {}")).rstrip("_")
    return name or "step"


def _takes_calls(ports: Mapping[str, Port], name: str) -> bool:
    return name in ports and is_call(ports[name].type)


def _ordered(steps: Sequence[Step]) -> list[Step]:
    """Each after those that it mentions. Where that cannot be, as the model wrote them."""
    places = {str(step["id"]): index for index, step in enumerate(steps)}
    if len(places) == len(steps):
        needs = {
            index: {places.get(ref.node, index) for ref in mentions([*step.values()])} - {index}
            for index, step in enumerate(steps)
        }
        with contextlib.suppress(graphlib.CycleError):
            if any(need > index for index, some in needs.items() for need in some):
                return [steps[index] for index in graphlib.TopologicalSorter(needs).static_order()]
    return list(steps)


class Assembly:
    """A step with the id of a node that was there changes only the ports that it spells anew."""

    def __init__(self, graph: Graph, scope: Scope) -> None:
        self.graph, self._before, self._scope = graph, graph, scope
        self._spelled = steps_of(graph, scope)
        self._names = {name: name for name in graph.nodes}
        self._written: list[str] = []
        self._mentioned: set[str] = set()
        self._calls: set[tuple[str, str]] = set()
        self._unused: tuple[str, str] | None = None

    def apply(self, steps: Sequence[Step], removed: Collection[str]) -> Graph:
        steps = [without_input(one, self._spelled.get(str(one["id"]), {})) for one in steps]
        steps = [one for one in steps if not self._only_names_an_input(one)] or steps
        self._mentioned = {ref.node for one in steps for ref in mentions([*one.values()])}
        for step in _ordered(steps):
            self._put(step)
        for name in removed:
            # Small models list a step that they have just changed as removed too.
            if name in self.graph.nodes and name not in self._written:
                self._remove(name)
        self._drop_unused_inputs()
        self._add_outputs()
        return self.graph

    def _only_names_an_input(self, step: Step) -> bool:
        """Small models declare an input as a step whose whole prompt is its own id."""
        kind = self._scope.sources.catalog.types.get(str(step["type"]))
        given = [value for key, value in step.items() if key not in ("id", "type")]
        is_new = step["id"] not in self._before.nodes
        return bool(kind and kind.calls_model and is_new) and given == [f"{{{step['id']}}}"]

    def _describe(self, name: str) -> Described:
        return self._scope.describe(self.graph.nodes[name])

    def _put(self, step: Step) -> None:
        wanted, kind = str(step["id"]), str(step["type"])
        given = {key: value for key, value in step.items() if key not in ("id", "type")}
        old = self._before.nodes.get(wanted) if wanted not in self._written else None
        name = wanted if old else edits.free_name(_identifier(wanted), self.graph.nodes)
        node = Node(kind, {}, {}, {})
        if old and old.type == kind:
            node = old
            given = {k: v for k, v in given.items() if v != self._spelled[name].get(k)}
            if not given:
                return
        node = self._with_ports(name, node, given)
        previous = self._describe(name) if old else None
        self.graph = edits.put_node(self.graph, name, node)
        if previous and previous.node.type != kind:
            self._redirect(Ref(name, main_output(previous)), self._result(name))
        self._names[wanted] = name
        self._written.append(name)
        is_loose = not old and wanted not in self._mentioned and WHEN not in step
        self._unused = (
            (name, MENTION.sub("", " ".join(map(str, step.values())))) if is_loose else None
        )

    def _with_ports(self, name: str, node: Node, given: dict[str, Any]) -> Node:
        values, wires, keys = dict(node.values), dict(node.wires), dict(node.keys)
        kind = self._scope.sources.catalog.types.get(node.type)
        if kind and kind.code and CODE in given:
            keys.pop("file", None)
            keys[CODE] = str(given.pop(CODE)).rstrip() + "\n"
        ports = self._scope.describe(Node(node.type, {}, {}, keys)).ports.inputs
        if kind and kind.code:
            given = self._parameters(given, ports, {*values, *wires})
        condition, each = given.pop(WHEN, ""), {*keys.get("each", ())}
        for port, value in sorted(given.items(), key=lambda one: not _takes_calls(ports, one[0])):
            values.pop(port, None)
            wires.pop(port, None)
            each.discard(port)
            if value not in ("", [], {}, None):
                target = ports.get(port) or Port(port)
                each |= self._set(name, target, value, ports, values, wires)
        used = {*ports, *placeholders.names_in([*values.values()])}
        wires = {port: one for port, one in wires.items() if port in used or port in given}
        # Once a step runs for each item, so does any list of results that it takes whole.
        each |= {
            port
            for port, source in wires.items()
            if each and port in given and ports[port].type == ANY and self._is_list(source)
        }
        keys = {**keys, "each": sorted(each & {*wires, *values})}
        keys |= self._condition(name, str(condition))
        return Node(node.type, values, wires, {k: v for k, v in keys.items() if v != []})

    def _parameters(
        self, given: dict[str, Any], ports: Mapping[str, Port], set_already: Collection[str]
    ) -> dict[str, Any]:
        """`input` goes to the first parameters. Any other takes what has its name."""
        first = given.pop(INPUT, "")
        several = [f"{{{ref}}}" for ref in mentions(first)] if len(ports) > 1 else []
        leading = dict(zip(ports, several or ([first] if first else []), strict=False))
        open_ports = [one.name for one in ports.values() if one.required]
        by_name = {port: f"{{{port}}}" for port in open_ports if port not in set_already}
        return {**by_name, **leading, **given}

    def _set(
        self,
        name: str,
        port: Port,
        value: Any,
        ports: Mapping[str, Port],
        values: dict[str, Any],
        wires: dict[str, Any],
    ) -> set[str]:
        """Returns the ports that get a list where they take one item."""
        items = value if isinstance(value, list) else [value]
        if is_call(port.type):
            named = [one for item in items for one in re.findall(r"[\w-]+", str(item))]
            calls = [Ref(self._names.get(one, one), CALL_PORT) for one in named if one != CALL_PORT]
            self._calls |= {(name, call.node) for call in calls}
            wires[port.name] = calls if port.type.item or not calls else calls[0]
            return set()
        if all(isinstance(item, str) and MENTION.fullmatch(item.strip()) for item in items):
            wanted = port.type.item if port.type.item and len(items) > 1 else port.type
            refs = [self._resolve(ref, name, wanted) for ref in mentions(items)]
            source = wires[port.name] = refs if len(refs) > 1 else refs[0]
            takes_one = not port.type.item and port.type not in (ANY, JSON, TABLE)
            return {port.name} if takes_one and self._is_list(source) else set()
        each = set()

        def fill(found: re.Match[str]) -> str:
            ref = self._resolve(Ref.parse(found[1]), name, TEXT)
            filler = _identifier(found[1].rpartition(".")[2])
            if wires.get(filler) != ref:
                filler = edits.free_name(filler, {*ports, *wires})
            wires[filler] = ref
            each.update([filler] if self._is_list(ref) else [])
            return f"{{{{{filler}}}}}"

        filled = [MENTION.sub(fill, item) if isinstance(item, str) else item for item in items]
        values[port.name] = filled if isinstance(value, list) else filled[0]
        return each

    def _result(self, name: str) -> Ref:
        return Ref(name, main_output(self._describe(name)))

    def _meant(self, ref: Ref, wanted: Type) -> str:
        """The step before, if nothing uses it and the unknown name can only be its result: that
        step speaks of it, or any value would do here, as for what a file is to hold."""
        if self._unused is None or ref.node in self.graph.inputs or wanted not in (TEXT, ANY):
            return ""
        name, words = self._unused
        spoken = re.search(rf"(?i)\b{re.escape(ref.node)}\b", words)
        return name if spoken or wanted == ANY else ""

    def _resolve(self, ref: Ref, user: str, wanted: Type) -> Ref:
        path = (ref.port, *ref.path) if ref.port else ()
        name = self._names.get(ref.node) or self._meant(ref, wanted)
        # A caller cannot also wait for its callee's result, so that name must mean an input.
        if name and name != user and (user, name) not in self._calls:
            outputs, result = self._describe(name).ports.outputs, self._result(name)
            if ref.port in outputs:
                return ref._replace(node=name)
            if path and "data" in outputs:
                return Ref(name, "data", path)
            # A list is wanted, and the step has one: `matches`, rather than the first match.
            listed = [one.name for one in outputs.values() if one.type.item]
            if wanted.item and listed and not outputs[result.port].type.item:
                return Ref(name, listed[0])
            has_fields = result.port in outputs and outputs[result.port].type != TEXT
            return result._replace(path=path if has_fields else ())
        name = "_".join(path if ref.node in (INPUT, INPUTS) and path else (ref.node, *path))
        if ref.node in self.graph.inputs:
            return Ref(INPUTS, ref.node, path)
        if name not in self.graph.inputs:
            kind = wanted.item if wanted.item and wanted.item.name == "image" else wanted
            spec = {"type": str(kind).replace("any", "text")}
            self.graph = replace(self.graph, inputs={**self.graph.inputs, name: spec})
        return Ref(INPUTS, name)

    def _type(self, ref: Ref) -> Type:
        if ref.node == INPUTS:
            return parse_type(self.graph.inputs[ref.port].get("type") or TEXT)
        port = self._describe(ref.node).signature.outputs.get(ref.port)
        return port.type if port else ANY

    def _is_list(self, source: Ref | list[Ref]) -> bool:
        if isinstance(source, list) or (source.path and source.path[0].isdecimal()):
            return False
        kind = self._type(source)
        return bool(kind.item) or (kind == TABLE and bool(source.path))

    def _condition(self, name: str, text: str) -> dict[str, Any]:
        found = _CONDITION.fullmatch(text.strip())
        if not found or Ref.parse(found[1]).node not in self._names:
            return {WHEN: text} if text.strip() else {}
        ref, truth = self._resolve(Ref.parse(found[1]), name, BOOL), (found[3] or "true").lower()
        key = "unless" if found[2] == "!=" else WHEN
        if truth in ("true", "false") and ref.node != INPUTS:
            outputs = self._describe(ref.node).ports.outputs.values()
            if flag := next((port.name for port in outputs if port.type == BOOL), None):
                return {
                    WHEN if (key == WHEN) == (truth == "true") else "unless": f"{ref.node}.{flag}"
                }
        return {key: {str(ref): found[3]} if found[2] else str(ref)}

    def _redirect(self, old: Ref, new: Ref) -> None:
        self.graph = edits.map_refs(self.graph, lambda ref: new if ref == old else ref)

    def _remove(self, name: str) -> None:
        """What it fed is fed by what fed it."""
        sources = [ref for one in self.graph.nodes[name].wires.values() for ref in refs_of(one)]
        if earlier := [ref for ref in sources if ref.node != INPUTS] or sources:
            self._redirect(self._result(name), earlier[0])
        self.graph = edits.remove(self.graph, [name])
        outputs = {k: v for k, v in self.graph.outputs.items() if v or not self._before.outputs[k]}
        self.graph = replace(self.graph, outputs=outputs)

    @staticmethod
    def _used(graph: Graph) -> set[str]:
        items: set[str] = set()
        edits.map_refs(graph, lambda ref: items.add(edits.item_of(ref)) or ref)  # type: ignore[func-returns-value]
        return items

    def _drop_unused_inputs(self) -> None:
        unused = self._used(self._before) - self._used(self.graph)
        self.graph = edits.remove(self.graph, [one for one in unused if one.startswith("inputs.")])

    def _add_outputs(self) -> None:
        used = self._used(self.graph)
        for name in self._written:
            if name not in used and (result := self._result(name)).port != CALL_PORT:
                output = edits.free_name(name, {*self.graph.outputs, CALL_PORT})
                self.graph = edits.put_output(self.graph, output, result)


def with_named_defaults(graph: Graph, before: Graph, request: str) -> Graph:
    """Small models make an input even of a file or address that the request names."""
    used = repr([node.values for node in graph.nodes.values()])
    addresses, files = (
        [found for found in pattern.findall(text) if found not in used]
        for pattern, text in ((_ADDRESS, request), (_FILE_NAME, _ADDRESS.sub("", request)))
    )
    for node in graph.nodes.values():
        for port, ref in node.wires.items():
            if isinstance(ref, Ref) and ref.node == INPUTS and ref.port not in before.inputs:
                spec = graph.inputs[ref.port]
                is_path = port in ("path", "database") or spec["type"] == "file"
                named = addresses if port == "url" else files if is_path else []
                if named and "default" not in spec:
                    graph = edits.put_input(graph, ref.port, {**spec, "default": named.pop(0)})
    return graph
