"""Keeping a node's result, or typing one, so that runs use it in place of the node."""

from collections.abc import Sequence

from wireloom.signature import Hint
from wireloom.values import SKIPPED, from_literal, gather
from wireloom_editor.runs.controller import RunController
from wireloom_editor.runs.input_fields import PortFields
from wireloom_editor.runs.questions import Question


def toggle(runs: RunController, names: Sequence[str]) -> None:
    """`names` are of top-level nodes."""
    unpin = all(name in runs.pinned for name in names)
    for name in names:
        state = runs.results.find(name)
        if unpin:
            runs.pin(name, None)
        elif state and state.outputs is not None:
            runs.pin(name, state.outputs)
        else:
            runs.notice.emit(f"'{name}' has no result to pin. Run it, or edit its output by hand.")


def edit_output(runs: RunController, name: str, port: str = "", item: int | None = None) -> None:
    """Of one port, by default the first, and of one `item` if the node has made them all."""
    root = runs.document.levels[0]
    node, state = root.scope.describe(root.graph.nodes[name]), runs.results.find(name)
    outputs = dict((state and state.outputs) or {})
    if not node.signature.outputs:
        runs.notice.emit(f"'{name}' has no output to edit.")
        return
    port = port if port in node.signature.outputs else next(iter(node.signature.outputs))
    whole = outputs.get(port, SKIPPED)
    item = item if node.control.spread and isinstance(whole, list) else None
    value = whole if item is None else whole[item]
    spec = (node.signature if item is None else node.ports).outputs[port]
    spec = spec._replace(required=True, help="", hint=Hint(multiline=True))
    fields = PortFields([spec], {} if value is SKIPPED else {port: value}, runs.document.folder)

    def pin() -> None:
        typed = value
        if port in fields.changes:
            typed = from_literal(fields.changes[port], spec.type, runs.document.folder)
        if item is not None:
            typed = gather([*whole[:item], typed, *whole[item + 1 :]])
        runs.pin(name, {**outputs, port: typed})

    title = f"Edit the output of {name}{'' if item is None else f'[{item}]'}"
    text = "The node is then pinned: runs use this value instead of running it, until you unpin it."
    Question(title, text, "Pin", body=fields).accepted.connect(pin)
    fields.fields[port].setFocus()
