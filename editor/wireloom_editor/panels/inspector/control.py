"""Controls for the settings that any node may have."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from PySide6.QtWidgets import QCheckBox, QLayout, QVBoxLayout, QWidget

from wireloom.graph import Condition, Control, Graph, edits, read_control
from wireloom.signature import Hint, Port
from wireloom.values import ANY, BOOL, FLOAT, INT, TEXT, Type, fits, item_type, unspell
from wireloom_editor.fields import Field, make_field
from wireloom_editor.panels.inspector.names import NameField, RowsField, references, upstream_nodes
from wireloom_editor.panels.inspector.page import Page, labelled
from wireloom_editor.widgets import ComboBox, Label, column, row


class _Options(Field):
    """One of a few values, each with its own words. The first is the one that is not written."""

    is_typed = False

    def __init__(self, name: str, options: dict[Any, str]) -> None:
        self._options = options
        super().__init__(Port(name), Path())

    def build(self) -> QWidget:
        self.box = ComboBox()
        self.box.addItems(list(self._options.values()))
        self.box.activated.connect(lambda index: self.commit(list(self._options)[index]))
        return self.box

    def display(self, value: Any) -> None:
        self.box.setCurrentIndex(list(self._options).index(value))


class _Tick(Field):
    is_typed = False

    def __init__(self, name: str, words: str) -> None:
        self._words = words
        super().__init__(Port(name), Path())

    def build(self) -> QWidget:
        self.box = QCheckBox(self._words)
        self.box.clicked.connect(lambda checked: self.commit(checked or None))
        return self.box

    def display(self, value: Any) -> None:
        self.box.setChecked(bool(value))


def _minor(title: str, field: Field) -> QLayout:
    return column(Label(title, "minor"), field, spacing=2)


def _condition_rows(conditions: tuple[Condition, ...]) -> list[tuple[str, Any]]:
    alone = len(conditions) == 1
    return [
        (str(ref), expected if compares and (alone or expected is not True) else None)
        for ref, compares, expected in conditions
    ]


def _condition_data(rows: list[tuple[str, Any]]) -> Any:
    if len(rows) == 1 and rows[0][1] is None:
        return rows[0][0]
    return {ref: True if expected is None else expected for ref, expected in rows}


class ControlFields:
    """The settings of the page's node. Each is named by its key in the file."""

    def __init__(self, page: Page) -> None:
        self._page, self._name, self._document = page, page.item, page.document

    def add_call_settings(self, body: QVBoxLayout) -> None:
        names = RowsField(
            "expose", "Add an input", lambda: [NameField("expose input", "input", self._inputs)]
        )
        self._key(
            names, lambda one: [(name,) for name in one.expose], lambda rows: [n for (n,) in rows]
        )
        tip = "expose: A caller sets only these, and the required inputs that have no value."
        body.addLayout(labelled("The caller may also set", names, tip))
        asks = _Tick("approve", "Ask me before each call")
        body.addWidget(self._key(asks, lambda one: one.approve))

    def add_flow_settings(self, body: QVBoxLayout) -> None:
        for key, title, tip, make in (
            ("each", "For each item of", "Once per item. Outputs become lists.", self._each),
            ("when", "Run only when", "Otherwise the node is skipped.", self._when),
            ("unless", "Skip when", "Otherwise the node runs.", self._unless),
            ("after", "Wait for", "Nodes that must end first, with no wire.", self._after),
            ("repeat", "Repeat", "Run again until an output is true.", self._repeat),
            ("carry", "Carry over", "Feed an output into the next round or item.", self._carry),
            ("on_error", "If it fails", "Retries and the time limit are per item.", self._failure),
            ("cache", "Reuse answers", "Usually: with a fixed seed or temperature 0.", self._cache),
        ):  # fmt: skip
            body.addLayout(labelled(title, make(), f"{key}: {tip}"))
        body.addWidget(self._key(_Tick("bypass", "Bypass this node"), lambda one: one.bypass))

    def _control(self, graph: Graph) -> Control:
        return read_control(graph.nodes[self._name].keys)[0]

    def _key(
        self,
        field: Field,
        read: Callable[[Control], Any],
        as_data: Callable[[Any], Any] = lambda value: value,
    ) -> Field:
        key = field.port.name

        def write(graph: Graph, value: Any) -> Graph:
            return edits.set_key(graph, self._name, key, None if value is None else as_data(value))

        return self._page.bind(field, key, lambda graph: read(self._control(graph)) or None, write)

    def _number(self, name: str, kind: Type, least: int, empty: str) -> Field:
        port = Port(name, kind, required=False, hint=Hint(minimum=least))
        field = make_field(port, Path())
        field.input.setProperty("placeholderText", empty)
        return field

    def _raw(self, field: Field) -> Field:
        """Shows the key as it stands, so that a half-typed number is not wiped for being wrong."""
        key, name = field.port.name, self._name
        return self._page.bind(
            field,
            key,
            lambda graph: graph.nodes[name].keys.get(key),
            lambda graph, value: edits.set_key(graph, name, key, value),
        )

    def _inputs(self) -> list[str]:
        return list(self._document.describe(self._name).ports.inputs)

    def _outputs(self) -> list[str]:
        added = {"rounds", "error"} if self._control(self._document.graph) != Control() else set()
        return [
            one for one in self._document.describe(self._name).ports.outputs if one not in added
        ]

    def _each(self) -> QLayout:
        def given_first() -> list[str]:
            node = self._document.graph.nodes[self._name]
            return sorted(
                self._inputs(), key=lambda one: (one not in node.wires, one not in node.values)
            )

        ports = RowsField(
            "each", "Add an input", lambda: [NameField("each input", "input", given_first)]
        )
        pairing = _Options(
            "grid", {None: "Pair items in order (each)", True: "Every combination (grid)"}
        )
        self._page.bind(
            ports,
            "each",
            lambda graph: [(name,) for name in self._control(graph).spread] or None,
            lambda graph, rows: self._spread(
                graph, [name for (name,) in rows or ()], pairing.value()
            ),
        )

        def read_pairing(graph: Graph) -> bool | None:
            control = self._control(graph)
            pairing.setVisible(len(control.spread) > 1 or bool(control.grid))
            return bool(control.grid) or None

        layout = column(ports, pairing, spacing=4)
        pairing.setParent(self._page)
        self._page.bind(
            pairing,
            "grid",
            read_pairing,
            lambda graph, grid: self._spread(graph, list(self._control(graph).spread), grid),
        )
        return layout

    def _spread(self, graph: Graph, ports: list[str], grid: bool | None) -> Graph:
        """A typed value becomes a list of one as its port is added, and comes back as it goes."""
        name, before = self._name, self._control(graph).spread
        for port, value in graph.nodes[name].values.items():
            if port in ports and port not in before and not isinstance(value, list | None):
                graph = edits.set_value(graph, name, port, [value])
            elif (
                port in before and port not in ports and isinstance(value, list) and len(value) == 1
            ):
                graph = edits.set_value(graph, name, port, value[0])
        graph = edits.set_key(graph, name, "each" if grid else "grid", None)
        return edits.set_key(graph, name, "grid" if grid else "each", ports or None)

    def _conditions(self, key: str) -> Field:
        def candidates() -> list[str]:
            truths = references(self._document, self._name, lambda kind: BOOL in (kind, kind.item))
            others = references(
                self._document,
                self._name,
                lambda kind: (item_type(kind) or kind) in (TEXT, ANY) or fits(kind, INT),
            )
            return list(dict.fromkeys(truths + others))

        def cells() -> list[Field]:
            expected = make_field(Port(f"{key} value", ANY, required=False, default=True), Path())
            return [NameField(f"{key} reference", "node.port", candidates), expected]

        field = RowsField(key, "Add a condition", cells, "is")
        return self._key(field, lambda one: _condition_rows(getattr(one, key)), _condition_data)

    def _when(self) -> Field:
        return self._conditions("when")

    def _unless(self) -> Field:
        return self._conditions("unless")

    def _after(self) -> Field:
        def nodes() -> list[str]:
            return upstream_nodes(self._document, self._name)

        return self._key(
            RowsField("after", "Add a node", lambda: [NameField("after node", "node", nodes)]),
            lambda control: [(name,) for name in control.after],
            lambda rows: [name for (name,) in rows],
        )

    def _repeat(self) -> QLayout:
        rounds = self._number("repeat", INT, 1, "once")
        until = NameField("until", "an output", self._outputs)
        or_last = _Tick("or_last", "If it never is true, keep the last")

        def settings(graph: Graph) -> dict[str, Any]:
            found = graph.nodes[self._name].keys.get("repeat")
            return found if isinstance(found, dict) else {}

        def bind(field: Field, key: str) -> None:
            def read(graph: Graph) -> Any:
                or_last.setVisible("until" in settings(graph))
                return unspell(settings(graph).get(key)) or None

            def write(graph: Graph, value: Any) -> Graph:
                changed = {"max": 5, **settings(graph), key: value}
                kept = {name: one for name, one in changed.items() if one is not None}
                if "until" not in kept:
                    kept.pop("or_last", None)
                return edits.set_key(graph, self._name, "repeat", kept or None)

            self._page.bind(field, "repeat", read, write)

        or_last.setParent(self._page)
        for field, key in ((rounds, "max"), (until, "until"), (or_last, "or_last")):
            bind(field, key)
        limits = row(_minor("rounds, at most", rounds), _minor("until this is true", until))
        limits.setStretch(0, 2)
        limits.setStretch(1, 3)
        return column(limits, or_last)

    def _carry(self) -> Field:
        def cells() -> list[Field]:
            return [
                NameField("carry input", "input", self._inputs),
                NameField("carry output", "output", self._outputs),
            ]

        field = RowsField("carry", "Add a pair", cells, "←", needed=2)
        return self._key(field, lambda control: list(control.carry.items()), dict)

    def _failure(self) -> QLayout:
        outcome = _Options("on_error", {None: "The run fails", "skip": "Skip it and go on"})
        self._key(outcome, lambda control: control.on_error == "skip" and "skip")
        retry = self._raw(self._number("retry", INT, 0, "0"))
        timeout = self._raw(self._number("timeout", FLOAT, 1, "no limit"))
        return column(outcome, row(_minor("retries", retry), _minor("timeout, seconds", timeout)))

    def _cache(self) -> Field:
        field = _Options("cache", {None: "As usual", True: "Always", False: "Never"})
        return self._page.bind(
            field,
            "cache",
            lambda graph: self._control(graph).cache,
            lambda graph, value: edits.set_key(graph, self._name, "cache", value),
        )
