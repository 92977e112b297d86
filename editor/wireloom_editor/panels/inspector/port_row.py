"""One input of a node: its typed value, or the wire that takes its place."""

from PySide6.QtWidgets import QWidget

from wireloom.graph import Graph, edits
from wireloom.plan import Described, misfit
from wireloom.signature import Port
from wireloom.values import CALL
from wireloom_editor import theme
from wireloom_editor.fields import Field, SuggestField, make_field
from wireloom_editor.panels.inspector.names import (
    NameField,
    calls,
    parse_source,
    references,
    source_text,
)
from wireloom_editor.panels.inspector.page import Page
from wireloom_editor.widgets import Label, column, icon_button, restyle, row, sentence


class PortRow(QWidget):
    """A `stray` one stands for a value or wire that names no port of the node."""

    def __init__(self, page: Page, port: Port, stray: bool) -> None:
        super().__init__(page)
        self._page, self.port, self.stray = page, port, stray
        self._field: Field | None = None
        self._wired = self._choosing = False
        title = Label(port.name, "field")
        self.setToolTip(theme.plain_tip(port.help))
        self._button = icon_button("cable", "", self._clicked)
        self._button.setObjectName("small")
        self._fault = Label(role="error", wrap=True)
        head = row(title, Label("" if stray else str(port.type), "type"), None, self._button)
        self._layout = column(head, self._fault, spacing=2)
        self.setLayout(self._layout)

    def _set_wire(self, graph: Graph, text: str | None) -> Graph:
        return edits.set_wire(graph, self._page.item, self.port.name, parse_source(text))

    def _clicked(self) -> None:
        page, name = self._page, self.port.name
        wired = name in page.document.graph.nodes[page.item].wires
        self._choosing = not self._wired and not self.stray
        if self.stray:
            page.edit(
                f"Remove {name}",
                lambda graph: edits.set_value(self._set_wire(graph, None), page.item, name, None),
                typing=False,
            )
        elif wired:
            page.edit(f"Unwire {name}", lambda graph: self._set_wire(graph, None), typing=False)
        else:
            self.follow(page.document.describe(page.item))
            if isinstance(self._field, NameField):
                self._field.setFocus()
                self._field.box.showPopup()

    def _wire_field(self) -> Field:
        document, node, name = self._page.document, self._page.item, self.port.name

        takes_calls = CALL in (self.port.type, self.port.type.item)

        def fitting() -> list[str]:
            target = document.describe(node)
            known = name in target.ports.inputs
            found = references(
                document, node, lambda kind: not (known and misfit(kind, target, name))
            )
            return calls(document, node) + found if takes_calls else found

        field = NameField(name, "node.call" if takes_calls else "node.port", fitting)
        field.gathers = self.port.type.item == CALL
        field.box.setProperty("role", "wire")
        return self._page.bind(
            field,
            f"the wire into {name}",
            lambda graph: source_text(graph.nodes[node].wires.get(name)),
            self._set_wire,
        )

    def _value_field(self) -> Field:
        node, name = self._page.item, self.port.name
        return self._page.bind(
            make_field(self.port, self._page.document.folder),
            name,
            lambda graph: graph.nodes[node].values.get(name),
            lambda graph, value: edits.set_value(graph, node, name, value),
        )

    def follow(self, described: Described) -> None:
        name, node = self.port.name, described.node
        self._choosing = self._choosing and name not in node.wires
        only_wired = CALL in (self.port.type, self.port.type.item) and name not in node.values
        wired = name in node.wires or self._choosing or only_wired
        self._button.setVisible(name in node.wires or not only_wired)
        if self._field is None or wired != self._wired:
            if self._field:
                self._page.drop(self._field)
            self._wired, self._field = wired, self._wire_field() if wired else self._value_field()
            self._layout.insertWidget(1, self._field)
            self._field.show()
            icon, verb = (
                ("x", "Remove")
                if self.stray
                else ("unlink", "Unwire")
                if wired
                else ("cable", "Wire")
            )
            self._button.setIcon(theme.icon(icon, "accent" if wired else "faint"))
            self._button.setAccessibleName(f"{verb} {name}")
            self._button.setToolTip(theme.plain_tip(f"{verb} {name}"))
        if isinstance(self._field, SuggestField):
            typed = described.literals.items()
            self._field.set_others(
                {
                    key: one
                    for key, one in typed
                    if key != name
                    and key not in described.templates
                    and not described.ports.inputs[key].hint.multiline
                }
            )
        own = (one for one in described.faults if one.path in (("with", name), ("from", name)))
        messages = [one.message.removeprefix(f"input '{name}': ") for one in own]
        hint = ""
        if name in described.missing and not described.control.bypass:
            hint = "Its caller gives this." if self._page.is_called else "Type a value, or wire it."
        restyle(self._fault, "hint" if self._page.is_called and not messages else "error")
        self._fault.say(sentence(" ".join(messages)) or hint)
