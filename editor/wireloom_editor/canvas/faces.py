"""What a card says about its node, and where on the card."""

from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

from wireloom.graph import CALL_PORT, Control, Graph, Ref, Source
from wireloom.plan import Described
from wireloom.values import ANY, CALL, TEXT, Type
from wireloom_editor import theme
from wireloom_editor.canvas.lettering import LINE, count_lines
from wireloom_editor.document import port_of_input
from wireloom_editor.editing.wires import VALUE
from wireloom_editor.node_search import category_of
from wireloom_editor.schema.rows import DATA, field_ports

WIDTH, NARROW = 220, 170
HEADER, ROW, PAD = 46, 20, 8
BODY_LINES, _INSET, _MOST_FIELDS = 5, 30, 12
_DATA_NEEDS_SCHEMA = ("llm", "chat")


class Socket(NamedTuple):
    """A port on a card. A `lost` one has a wire, but the node no longer has the port."""

    y: float
    type: Type
    value: Any = None
    lost: bool = False


_CALL_SOCKET = Socket(HEADER / 2, CALL)


class Body(NamedTuple):
    """The card's main value: the text of `port`, or else code."""

    text: str
    port: str
    hint: str
    top: float
    lines: int
    editable: bool = True

    @property
    def height(self) -> float:
        return self.lines * LINE + 12


class Badge(NamedTuple):
    icon: str
    text: str
    tint: str


class Face(NamedTuple):
    """`height` is without what a run or a fault adds. A `terminal` is a graph's input or output.
    An `offered` node has its `call` wired."""

    title: str
    subtitle: str
    category: str
    inputs: Mapping[str, Socket]
    outputs: Mapping[str, Socket]
    body: Body | None
    badges: tuple[Badge, ...]
    width: float
    height: float
    terminal: bool = False
    bypassed: bool = False
    offered: bool = False

    @property
    def hue(self) -> str:
        return theme.category_hue(self.category)

    def output_for(self, ref: Ref) -> str:
        """The field of a schema has a socket of its own, named `PORT.FIELD`."""
        field = f"{ref.port}.{ref.path[0]}" if ref.path else ""
        return field if field in self.outputs else ref.port


def brief(value: Any) -> str:
    if isinstance(value, list):
        return ", ".join(map(brief, value[:12]))
    if isinstance(value, dict):
        return ", ".join(f"{key}: {brief(one)}" for key, one in list(value.items())[:6])
    return str(value).lower() if isinstance(value, bool) else str(value)[:400]


def _badges(control: Control, sharers: int) -> tuple[Badge, ...]:
    badges = []
    if control.spread:
        word, icon = ("each", "layers") if control.each else ("grid", "grid-3x3")
        badges.append(Badge(icon, f"{word} {', '.join(control.spread)}", "cyan"))
    if control.repeat:
        limit = "≤" if control.repeat.until else "×"
        badges.append(Badge("repeat", f"repeat {limit}{control.repeat.max}", "violet"))
    if control.conditions:
        badges.append(Badge("git-branch", "when" if control.when else "unless", "orange"))
    if control.retry:
        badges.append(Badge("rotate-ccw", f"retry {control.retry}", "slate"))
    if control.on_error == "skip":
        badges.append(Badge("shield", "skip errors", "slate"))
    if control.bypass:
        badges.append(Badge("eye-off", "bypassed", "slate"))
    if sharers > 1:
        badges.append(Badge("link", f"shared by {sharers}", "orange"))
    return tuple(badges)


def main_port(described: Described) -> str:
    """The input whose text the card shows and lets one type, if any."""
    node = described.node
    for name, port in () if "code" in node.keys else described.ports.inputs.items():
        if port.hint.multiline and name not in node.wires:
            value = node.values.get(name)
            return name if isinstance(value, str) or (value is None and not described.agent) else ""
        if port.hint.multiline and name not in node.values:
            return next((other for other in node.values if _is_text(described, other)), "")
    return ""


def _is_text(described: Described, name: str) -> bool:
    port, node = described.ports.inputs.get(name), described.node
    typed = isinstance(node.values[name], str) and name not in node.wires
    return port is not None and port.hint.multiline and typed


def _body(described: Described, main: str, top: float) -> Body | None:
    node = described.node
    if main:
        text = node.values.get(main) or ""
        lines = count_lines(text, WIDTH - _INSET, BODY_LINES)
        return Body(text, main, f"Double-click to write the {main}", top, lines)
    code = node.keys.get("code")
    if isinstance(code, str):
        rows = code[:4000].splitlines()
        start = next((i for i, line in enumerate(rows) if line.startswith(("def ", "async "))), 0)
        shown = [line for line in rows[start:] if line.strip()][:BODY_LINES]
        return Body("\n".join(shown), "", "Double-click to write code", top, max(len(shown), 1))
    return None


def _row(index: int) -> float:
    return HEADER + 4 + ROW * index + ROW / 2


def _field_of(source: Source) -> str | None:
    return f".{'.'.join(source.path)}" if isinstance(source, Ref) and source.path else None


def _subtitle(name: str, described: Described) -> str:
    node = described.node
    if file := node.keys.get("file"):
        return f"{node.type} · {file}"
    if described.type is None or name != node.type:
        return node.type
    return described.type.signature.help.partition("\n")[0]


def _outputs(described: Described, used: Collection[Ref]) -> dict[str, Socket]:
    node, results, known = described.node, described.signature.outputs, described.known
    ports, fields = [ref.port for ref in used], field_ports(described)
    idle = node.type in _DATA_NEEDS_SCHEMA and "schema" not in (*node.values, *node.wires)
    folded = [key for key, port in results.items() if port.hint.advanced or (idle and key == DATA)]
    hidden = {*folded} - {*ports}
    outputs: dict[str, Socket] = {}
    for key in (*results, *ports):
        if not key or key == CALL_PORT or key in outputs or key in hidden:
            continue
        kind, lost = (results[key].type, False) if key in results else (ANY, known)
        outputs[key] = Socket(_row(len(outputs)), kind, None, lost)
        if key == DATA and fields:
            wired = [ref.path[0] for ref in used if ref.port == DATA and ref.path]
            for name in dict.fromkeys([*list(fields)[:_MOST_FIELDS], *wired]):
                if name in fields or not name.isdecimal():
                    kind = fields[name].type if name in fields else ANY
                    socket = Socket(_row(len(outputs)), kind, None, name not in fields)
                    outputs[f"{DATA}.{name}"] = socket
    return outputs


def node_face(name: str, described: Described, used: Collection[Ref], sharers: int) -> Face:
    """`used` are the wires' references to it, and `sharers` how many nodes are this agent."""
    node, ports, known = described.node, described.signature.inputs, described.known
    values, wires, main = node.values, node.wires, main_port(described)
    inputs: dict[str, Socket] = {}
    for key, port in ports.items():
        if key in wires:
            inputs[key] = Socket(_row(len(inputs)), port.type, _field_of(wires[key]))
        elif port.required or not port.hint.advanced or key in values:
            value = None if key == main else values.get(key)
            inputs[key] = Socket(_row(len(inputs)), port.type, value)
    for key in wires if known else (*wires, *values):
        if key not in inputs:
            value = None if key in wires else values[key]
            inputs[key] = Socket(_row(len(inputs)), ANY, value, known)
    outputs = _outputs(described, used)
    bottom = HEADER + 8 + ROW * max(len(inputs), len(outputs))
    outputs[CALL_PORT] = _CALL_SOCKET
    body = _body(described, main, bottom)
    return Face(
        name,
        _subtitle(name, described),
        category_of(described),
        inputs,
        outputs,
        body,
        _badges(described.control, sharers) if node.keys or sharers else (),
        WIDTH,
        bottom + (body.height + PAD if body else 0),
        bypassed=described.control.bypass,
        offered=any(ref.port == CALL_PORT for ref in used),
    )


def input_face(graph: Graph, name: str, in_agent: bool) -> Face:
    port = port_of_input(graph, name)
    typed = port.type == TEXT and not port.choices
    text = "" if port.default is None else str(port.default) if typed else brief(port.default)
    if isinstance(port.default, list):
        text = "\n".join(f"• {brief(one)}" for one in port.default[: BODY_LINES + 1])
    hint = "Given from outside" if in_agent else "Asked for at each run"
    hint = hint if port.required else "Empty"
    lines = count_lines(text, NARROW - _INSET, BODY_LINES)
    body = Body(text, "default", hint, HEADER, lines, typed)
    outputs = {name: Socket(HEADER / 2, port.type, port.default)}
    height = HEADER + body.height + PAD
    return Face(name, f"input · {port.type}", "Input", {}, outputs, body, (), NARROW, height, True)


def output_face(name: str, kind: Type) -> Face:
    inputs = {VALUE: Socket(HEADER / 2, kind)}
    return Face(name, f"output · {kind}", "Output", inputs, {}, None, (), NARROW, HEADER, True)
