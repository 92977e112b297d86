"""The inspector's pages for the graph itself, and for one of its inputs or outputs."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from PySide6.QtWidgets import QCheckBox, QWidget

from wireloom.graph import INPUTS, OUTPUTS, Graph, edits
from wireloom.signature import Hint, Port
from wireloom.values import FLOAT, INT, TEXT, TYPES, list_of
from wireloom_editor import theme
from wireloom_editor.document import Document, port_of_input
from wireloom_editor.fields import Field, make_field
from wireloom_editor.fields.lines import read_number
from wireloom_editor.panels.inspector.names import NameField, parse_source, references, source_text
from wireloom_editor.panels.inspector.page import Page, labelled
from wireloom_editor.widgets import Label, LineEdit, button, column, icon_button, row

_TYPE_NAMES = [*TYPES, *(str(list_of(kind)) for kind in TYPES.values())]


def _with_spec(graph: Graph, name: str, key: str, value: Any, keep: bool = False) -> Graph:
    """None removes the key, unless it is to be kept as null."""
    spec = {**graph.inputs[name], key: value}
    if value is None and not keep:
        del spec[key]
    return edits.put_input(graph, name, spec)


def _shape(graph: Graph, name: str) -> Port:
    """What decides the kind of field for an input's default."""
    port = port_of_input(graph, name)
    return Port(name, port.type, choices=port.choices)


def _default_field(page: Page, name: str, title: str) -> Field:
    port = _shape(page.document.graph, name)._replace(name=title)
    return page.bind(
        make_field(port, page.document.folder),
        f"the default of {name}",
        lambda graph: graph.inputs[name].get("default"),
        lambda graph, value: _with_spec(graph, name, "default", value),
    )


def _source_field(page: Page, name: str, title: str) -> Field:
    field = NameField(title, "node.port", lambda: references(page.document, "", lambda _: True))
    field.box.setProperty("role", "wire")
    return page.bind(
        field,
        f"the output {name}",
        lambda graph: source_text(graph.outputs[name]),
        lambda graph, text: edits.put_output(graph, name, parse_source(text)),
    )


class GraphPage(Page):
    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self._name = LineEdit("Name", "untitled")
        self._name.textEdited.connect(
            lambda text: self.edit("Name the graph", lambda graph: replace(graph, name=text))
        )
        header = self.add_header("Agents", self._name, "graph", "")
        about = make_field(Port("Description", TEXT, hint=Hint(multiline=True)), Path())
        about.input.setProperty("placeholderText", "What does this graph do?")
        header.addWidget(
            self.bind(
                about,
                "the description",
                lambda graph: graph.help or None,
                lambda graph, text: replace(graph, help=text or ""),
            )
        )
        self._lists = {INPUTS: QWidget(), OUTPUTS: QWidget()}
        self._shown: dict[str, object] = {}
        self._sections = {INPUTS: self.add_section("Inputs"), OUTPUTS: self.add_section("Outputs")}
        self._sections[INPUTS].body.addWidget(
            button("Add an input", self._add_input, "link", "plus")
        )
        self._sections[OUTPUTS].body.addWidget(
            button("Add an output", self._add_output, "link", "plus")
        )

    def _add_input(self) -> None:
        name = edits.free_name("input", self.document.graph.inputs)
        added = edits.put_input(self.document.graph, name, {"type": "text"})
        self.document.edit("Add an input", added, select=[f"{INPUTS}.{name}"])

    def _add_output(self) -> None:
        name = edits.free_name("output", self.document.graph.outputs)
        added = edits.put_output(self.document.graph, name, None)
        self.document.edit("Add an output", added, select=[f"{OUTPUTS}.{name}"])

    def _entry(self, section: str, name: str) -> QWidget:
        item, entry = f"{section}.{name}", QWidget()
        more = icon_button(
            "settings-2", f"Settings of {item}", lambda: self.document.select([item])
        )
        more.setObjectName("small")
        if section == INPUTS:
            port = port_of_input(self.document.graph, name)
            kind, field = str(port.type), _default_field(self, name, name)
            entry.setToolTip(theme.plain_tip(port.help))
        else:
            kind, field = "", _source_field(self, name, name)
        head = row(Label(name, "field"), Label(kind, "type"), None, more)
        entry.setLayout(column(head, field, spacing=2))
        return entry

    def refresh(self) -> None:
        graph = self.document.graph
        if self._name.text() != graph.name:
            self._name.setText(graph.name)
        shapes = {INPUTS: [_shape(graph, name) for name in graph.inputs], OUTPUTS: [*graph.outputs]}
        for section, shape in shapes.items():
            if shape != self._shown.get(section):
                self._shown[section] = shape
                self.drop(self._lists[section])
                listed = self._lists[section] = QWidget()
                entries = [self._entry(section, name) for name in getattr(graph, section)]
                listed.setLayout(column(*entries, spacing=7))
                self._sections[section].body.insertWidget(0, listed)
                listed.setVisible(bool(entries))
        super().refresh()


class InputPage(Page):
    def __init__(self, document: Document, item: str) -> None:
        super().__init__(document, item)
        self._name = item.partition(".")[2]
        self.add_header("Input", self.name_edit(), "input", "A value that the graph is given.")
        body = self.add_section("Settings").body
        self._shape: Port | None = None
        self._default: QWidget = QWidget()
        self._holder = column()
        self._required = QCheckBox("Must be given for each run")
        self._required.setAccessibleName("Required")
        self._required.clicked.connect(self._require)
        body.addLayout(labelled("Type", self._spec(NameField("type", "text", lambda: _TYPE_NAMES))))
        body.addLayout(labelled("Default", self._holder))
        body.addWidget(self._required)
        body.addLayout(labelled("Description", self._spec(make_field(Port("help", TEXT), Path()))))
        choices = self._spec(make_field(Port("choices", list_of(TEXT)), Path()))
        body.addLayout(labelled("Only these choices", choices))

    def _spec(self, field: Field) -> Field:
        key, name = field.port.name, self._name

        def write(graph: Graph, value: Any) -> Graph:
            kind = port_of_input(graph, name).type
            if key == "choices" and value and kind in (INT, FLOAT):
                value = [read_number(str(one), kind) for one in value]
            return _with_spec(graph, name, key, value)

        return self.bind(
            field, f"the {key} of {name}", lambda graph: graph.inputs[name].get(key), write
        )

    def _require(self, required: bool) -> None:
        def change(graph: Graph) -> Graph:
            port = port_of_input(graph, self._name)
            empty = port.choices[0] if port.choices else "" if port.type == TEXT else None
            return _with_spec(
                graph, self._name, "default", None if required else empty, not required
            )

        self.edit(f"Set the default of {self._name}", change, typing=False)

    def refresh(self) -> None:
        graph = self.document.graph
        if (shape := _shape(graph, self._name)) != self._shape:
            self._shape = shape
            self.drop(self._default)
            self._default = _default_field(self, self._name, "default")
            self._holder.addWidget(self._default)
        self._required.setChecked("default" not in graph.inputs[self._name])
        super().refresh()


class OutputPage(Page):
    def __init__(self, document: Document, item: str) -> None:
        super().__init__(document, item)
        self.add_header("Output", self.name_edit(), "output", "A result that the graph gives back.")
        field = _source_field(self, item.partition(".")[2], "From")
        self.add_section("Settings").body.addLayout(labelled("From", field))
