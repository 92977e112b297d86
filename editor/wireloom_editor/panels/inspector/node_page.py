"""The inspector's page for a node, made from its signature."""

from collections.abc import Mapping
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from wireloom.errors import Fault, counted
from wireloom.graph import CALL_PORT, CONTROL_KEYS, Graph, Ref, edits, placeholders
from wireloom.plan import Described
from wireloom.signature import Port
from wireloom.values import TEXT
from wireloom_editor import theme
from wireloom_editor.code.source import SourceBox
from wireloom_editor.document import Document
from wireloom_editor.fields import make_field
from wireloom_editor.node_search import category_of
from wireloom_editor.panels.inspector.control import ControlFields
from wireloom_editor.panels.inspector.page import Page, labelled
from wireloom_editor.panels.inspector.port_row import PortRow
from wireloom_editor.widgets import Label, button, column, icon_button, row, sentence

_FLOW_KEYS = CONTROL_KEYS - {"expose", "approve"}


def _in_order(described: Described) -> list[Port]:
    """As declared, with each `{{name}}` under the text that it fills."""
    inputs, ordered = described.signature.inputs, dict[str, Port]()
    for name, port in inputs.items():
        ordered.setdefault(name, port)
        if name in described.templates:
            filled = placeholders.names_in(described.node.values[name])
            ordered |= {
                one: inputs[one] for one in filled if one in inputs and inputs[one].placeholder
            }
    return list(ordered.values())


class NodePage(Page):
    enlarge_requested = Signal(str)

    def __init__(self, document: Document, name: str) -> None:
        super().__init__(document, name)
        described = document.describe(name)
        self._shown: Described | None = None
        self._rows: dict[str, PortRow] = {}
        self._outputs: Mapping[str, Port] = {}
        self._everything = False
        about = (described.type.signature if described.type else described.signature).help
        summary = " ".join(about.partition("\n\n")[0].split())
        header = self.add_header(
            category_of(described), self.name_edit(), described.node.type, summary
        )
        self._fault = Label(role="error", wrap=True)
        header.addWidget(self._fault)
        self.source: SourceBox | None = None
        if described.type and described.type.code:
            self._add_code()
        self._inputs = self.add_section("Inputs")
        self._ports = column(spacing=7)
        self._more = button("More inputs", self._show_everything, "link", "chevron-down")
        self._inputs.body.addLayout(self._ports)
        self._inputs.body.addWidget(self._more)
        self._as_tool = self.add_section("When it is called")
        self._control = self.add_section("Control", self._fill_control)
        self._control.toggle.setToolTip("Loops, conditions, retries and reuse")
        self._control.head.addWidget(Label("each · when · repeat · retry", "type"))
        self._gives = self.add_section("Outputs")
        self._output_list = QWidget()
        self._notes = self.add_section("Description", self._fill_description)
        self._control.toggle.setChecked(not _FLOW_KEYS.isdisjoint(described.node.keys))
        self._notes.toggle.setChecked("help" in described.node.keys)

    def _add_code(self) -> None:
        section, self.source = self.add_section("Code"), SourceBox(self.document, self.item, 4, 16)
        enlarge = icon_button(
            "maximize-2", "Open the code large", lambda: self.enlarge_requested.emit(self.item)
        )
        for tool in (self.source.menu_button(), enlarge):
            tool.setObjectName("small")
            section.head.addWidget(tool)
        section.body.addWidget(self.source)

    def _fill_control(self) -> None:
        ControlFields(self).add_flow_settings(self._control.body)

    def _fill_description(self) -> None:
        field = self.bind(
            make_field(Port("help", TEXT), Path()),
            "the description",
            lambda graph: graph.nodes[self.item].keys.get("help"),
            lambda graph, text: edits.set_key(graph, self.item, "help", text),
        )
        self._notes.body.addLayout(labelled("What this node is for", field))

    def _show_everything(self) -> None:
        before = set(self._rows)
        self._everything, self._shown = True, None
        self.refresh()
        self.focus_on(next((name for name in self._rows if name not in before), ""))

    def refresh(self) -> None:
        described = self.document.describe(self.item)
        called = self.document.is_called(self.item)
        if described is self._shown and called == self.is_called:
            return
        self._shown, self.is_called = described, called
        offered = called or described.control.approve or bool(described.control.expose)
        if offered and not self._as_tool.body.count():
            ControlFields(self).add_call_settings(self._as_tool.body)
        self._as_tool.setVisible(offered)
        # While code is half typed its ports are unknown, and the last known ones stay.
        if described.known or not self.source or not self._outputs:
            self._follow_inputs(described)
            self._follow_outputs(described)
        super().refresh()
        apart = ("with", "from", "code", "file")
        faults = [one.message for one in described.faults if one.path[0] not in apart]
        self._fault.say("\n".join(map(sentence, faults)))

    def _follow_inputs(self, described: Described) -> None:
        node, inputs = described.node, described.signature.inputs
        used = {*node.values, *node.wires, *self._rows}
        ports = [
            one
            for one in _in_order(described)
            if self._everything or not one.hint.advanced or one.name in used
        ]
        folded = len(inputs) - len(ports)
        ports += [Port(name) for name in {**node.values, **node.wires} if name not in inputs]
        wanted = {port.name: (port, port.name not in inputs) for port in ports}
        for name, line in list(self._rows.items()):
            if wanted.get(name) != (line.port, line.stray):
                self._ports.removeWidget(line)
                self.drop(self._rows.pop(name))
        for index, (name, (port, stray)) in enumerate(wanted.items()):
            line = self._rows.get(name) or self._rows.setdefault(name, PortRow(self, port, stray))
            line.follow(described)
            if self._ports.indexOf(line) != index:
                self._ports.insertWidget(index, line)
                line.show()
        self._more.setText(counted(folded, "more input"))
        self._more.setVisible(folded > 0)
        self._inputs.setVisible(bool(wanted or folded))

    def _follow_outputs(self, described: Described) -> None:
        outputs = {k: v for k, v in described.signature.outputs.items() if k != CALL_PORT}
        self._gives.setVisible(bool(outputs))
        if outputs != self._outputs:
            self._outputs = outputs
            self.drop(self._output_list)
            self._output_list = QWidget()
            self._output_list.setLayout(column(*map(self._output_row, outputs.values()), spacing=0))
            self._gives.body.addWidget(self._output_list)

    def _output_row(self, port: Port) -> QWidget:
        def publish(graph: Graph) -> Graph:
            name = edits.free_name(port.name, graph.outputs)
            return edits.put_output(graph, name, Ref(self.item, port.name))

        add = icon_button(
            "log-out",
            f"Make {port.name} an output of the graph",
            lambda: self.edit("Add an output", publish, typing=False),
        )
        add.setObjectName("small")
        line = QWidget()
        line.setToolTip(theme.plain_tip(port.help))
        line.setLayout(row(Label(port.name, "field"), Label(str(port.type), "type"), None, add))
        return line

    def focus_on(self, name: str) -> None:
        first = min(self._rows.values(), key=self._ports.indexOf, default=None)
        super().focus_on(name or ("Code" if self.source else first.port.name if first else ""))

    def reveal(self, fault: Fault) -> QWidget | None:
        key = fault.path[-1]
        if self.source and key in ("code", "file"):
            self.source.editor.go_to(fault.code_line)
            return self.source.editor
        if key in _FLOW_KEYS:
            self._control.toggle.setChecked(True)
        return super().reveal(fault)
