"""The statements that build a graph with `wireloom.Builder`."""

import builtins
import re
from collections.abc import Mapping
from typing import Any

from wireloom.export_python.layout import Code, call, is_name, quoted, render, verbatim
from wireloom.export_python.procs import Procs
from wireloom.graph import INPUTS, Node, Ref, Source
from wireloom.graph.edits import free_name
from wireloom.plan import Plan, Planned
from wireloom.plan.topology import offer_of
from wireloom.trust import MODEL_KEY, by_model

_MAIN = "graph"
_NOT_FOR_SCRIPTS = ("notes", "groups", "$schema", "tests")
_BUILDER_NAMES = (
    "input", "node", "proc", "outputs", "graph", "plan", "build", "run", "arun", "events", "save",
    "name", "folder",
)  # fmt: skip


class _Script:
    def __init__(self, root: Plan, folder: str) -> None:
        self._root, self._folder = root, folder
        self._plans = list(self._agents_first(root, {}))
        self._drafted = any(MODEL_KEY in plan.graph.keys for plan in self._plans)
        self.procs = Procs({_MAIN})
        # First, so that no variable takes a name that some proc needs.
        self._placed = {node: self._place(node) for plan in self._plans for node in _in_order(plan)}
        self._taken = self.procs.names | set(dir(builtins))
        self._builders: dict[Plan, str] = {}
        self.blocks: list[str] = []
        for plan in self._plans:
            self._write(plan)

    def _agents_first(self, plan: Plan, found: dict[Plan, None]) -> dict[Plan, None]:
        for node in plan.nodes.values():
            if (agent := node.described.agent) and agent not in found:
                self._agents_first(agent, found)
        found[plan] = None
        return found

    def _place(self, node: Planned) -> tuple[str, list[str]] | None:
        keys = node.described.node.keys
        # A model's code stays text, so that starting the script runs none of it.
        if node.described.node.type != "proc" or self._drafted or by_model(keys["code"]):
            return None
        return self.procs.place(keys["code"], str(keys.get("function") or ""), node.name)

    def _variable(self, name: str, kind: str) -> str:
        wanted = re.sub(r"\W+", "_", name).strip("_")
        if not is_name(wanted) or wanted in self._taken:
            wanted = f"{wanted}_{kind}" if is_name(f"{wanted}_{kind}") else kind
        self._taken.add(variable := free_name(wanted, self._taken))
        return variable

    def _write(self, plan: Plan) -> None:
        graph, is_root = plan.graph, plan is self._root
        builder = self._builders[plan] = _MAIN if is_root else self._variable(plan.name, "graph")
        header = {"help": graph.help, "folder": self._folder * is_root}
        header = {key: value for key, value in header.items() if value}
        header |= {key: value for key, value in graph.keys.items() if key not in _NOT_FOR_SCRIPTS}
        lines = [render(f"{builder} = ", call("wireloom.Builder", [plan.name], header))]
        wires = _Wires()
        for name, spec in graph.inputs.items():
            kind = str(plan.signature.inputs[name].type)
            more = {key: spec[key] for key in ("default", "choices", "help") if key in spec}
            variable = wires.inputs[name] = self._variable(name, "input")
            made = call(f"{builder}.input", [name] if kind == "text" else [name, kind], more)
            lines.append(render(f"{variable} = ", made))
        self.blocks.append("\n".join(lines))
        for node in _in_order(plan):
            self._node(node, graph.nodes[node.name], builder, wires)
        outputs = {name: wires.of(source) for name, source in graph.outputs.items() if source}
        self.blocks.append(render("", call(f"{builder}.outputs", [], outputs)))

    def _node(self, planned: Planned, node: Node, builder: str, wires: "_Wires") -> None:
        described, keys = planned.described, dict(node.keys)
        method, arguments = "node", list[Any]([planned.name, node.type])
        if described.agent:
            arguments[1] = Code(self._builders[described.agent])
        elif placed := self._placed[planned]:
            method, arguments[1] = "proc", Code(placed[0])
            self.blocks += [f"\n{definition}\n" for definition in placed[1]]
            del keys["code"]
            keys.pop("function", None)
        elif node.type == "proc":
            method, arguments[1] = "proc", verbatim(keys.pop("code"))
        elif is_name(node.type) and node.type not in _BUILDER_NAMES:
            method = arguments.pop()
        ports = {
            name: value for name, value in node.values.items() if name in described.ports.inputs
        }
        ports |= {name: wires.of(source) for name, source in node.wires.items()}
        variable = wires.nodes[planned.name] = self._variable(planned.name, "node")
        text = render(f"{variable} = ", call(f"{builder}.{method}", arguments, ports))
        if keys:
            done, newline, last = text.rpartition("\n")
            text = done + newline + render(last, call(".settings", [], wires.in_settings(keys)))
        self.blocks.append(text)


def _in_order(plan: Plan) -> list[Planned]:
    """As the file has them, except that each comes after those that it names."""
    placed: dict[str, None] = {}
    for first in plan.graph.nodes:
        stack = [first]
        while stack:
            node = plan.nodes[stack[-1]]
            # A called node is named where it is offered, before what calls it.
            own = plan.places[offer_of(node.name)] if node.called else node
            missing = [
                one for one in (plan.places[p].name for p in own.parents) if one not in placed
            ]
            stack += missing
            if not missing:
                placed.setdefault(stack.pop())
    return [plan.nodes[name] for name in placed]


class _Wires:
    """The variables of one graph."""

    def __init__(self) -> None:
        self.inputs: dict[str, str] = {}
        self.nodes: dict[str, str] = {}

    def of(self, source: Source) -> Any:
        if isinstance(source, list):
            return [self.of(ref) for ref in source]
        if source.node == INPUTS:
            return Code(self.inputs[source.port] + "".join(map(_step, source.path)))
        return Code(self.nodes[source.node] + "".join(map(_step, (source.port, *source.path))))

    def in_settings(self, keys: Mapping[str, Any]) -> dict[str, Any]:
        settings = dict(keys)
        for key in ("when", "unless"):
            if isinstance(condition := keys.get(key), dict):
                settings[key] = {self.of(Ref.parse(ref)): one for ref, one in condition.items()}
            elif condition:
                settings[key] = self.of(Ref.parse(condition))
        return settings


def _step(key: str) -> str:
    if is_name(key) and key != "settings":
        return f".{key}"
    return f"[{key if re.fullmatch('0|-?[1-9][0-9]*', key) else quoted(key)}]"


def python_script(plan: Plan, file_name: str, folder: str) -> str:
    """`plan` is of an export, so needs no other graph or proc file. `folder` is where its paths
    start, from the script's own."""
    script = _Script(plan, folder)
    about = f"`python {file_name} --help` lists the inputs of this wireloom graph."
    imports = sorted(script.procs.imports, key=lambda text: (text.startswith("from"), text))
    parts = [
        f'"""{about}"""' if quoted(about) == f'"{about}"' else "",
        "\n".join(text for text in imports if text != "import wireloom"),
        "import wireloom",
        *script.blocks,
        f'if __name__ == "__main__":\n    wireloom.main({_MAIN})\n',
    ]
    text = parts[0]
    for part in filter(None, parts[1:]):
        # A definition brings a blank line on each side; two that meet share theirs.
        text += "\n" * (1 if text.endswith("\n") and part.startswith("\n") else 2) + part
    return text.lstrip()
