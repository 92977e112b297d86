"""One open graph: its edits and their undo, the selection, the agents entered, and its faults."""

import contextlib
import threading
from collections.abc import Callable, Hashable, Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtGui import QUndoCommand, QUndoStack

from wireloom.errors import Fault, WireloomError
from wireloom.formats import GraphFile
from wireloom.graph import CALL_PORT, INPUTS, OUTPUTS, Graph, Node, Source, refs_of
from wireloom.plan import Described, Plan, Scope, Sources
from wireloom.plan.wires import Wiring
from wireloom.signature import Port, input_port
from wireloom.values import ANY, Type
from wireloom_editor.editing.difference import dropped, replaced
from wireloom_editor.editing.nesting import Home, home_of, put_at, way_to

CHECK_DELAY_MS = 200
"""A large graph waits longer, so that its check does not compete with typing."""
CHECKED_IN_PLACE = 300
"""A graph with more nodes than this is checked on a thread."""


class Level(NamedTuple):
    """The file's graph, or an agent entered through `node`. One from another file has no `home`."""

    node: str
    graph: Graph
    scope: Scope
    home: Home | None


def has_item(graph: Graph, item: str) -> bool:
    """Items are named as in `layout`: `NODE`, `inputs.X`, `outputs.X`, `notes.X` or `groups.X`."""
    section, _, name = item.partition(".")
    own = {INPUTS: graph.inputs, OUTPUTS: graph.outputs}.get(section, graph.keys.get(section))
    return item in graph.nodes or (isinstance(own, Mapping) and name in own)


def port_of_input(graph: Graph, name: str) -> Port:
    try:
        return input_port(name, graph.inputs[name])
    except WireloomError:
        return Port(name)


def _same_work(one: Graph, other: Graph) -> bool:
    """Whether they share all that a check reads, as they do after a move."""
    parts = ("nodes", "inputs", "outputs", "agents", "keys")
    return all(getattr(one, part) is getattr(other, part) for part in parts)


class _State(NamedTuple):
    root: Graph
    entered: tuple[str, ...]
    selection: tuple[str, ...]


class _Edit(QUndoCommand):
    def __init__(self, document: "Document", label: str, after: _State, merge: Hashable) -> None:
        super().__init__(label)
        self.document, self.after, self.merge = document, after, merge
        self.before = _State(document.root, document.entered, document.selection)

    def id(self) -> int:
        return -1 if self.merge is None else 1

    def mergeWith(self, other: QUndoCommand) -> bool:
        if not isinstance(other, _Edit) or other.merge != self.merge:
            return False
        self.after = other.after
        return True

    def redo(self) -> None:
        self.document._show(self.after)

    def undo(self) -> None:
        self.document._show(self.before)


class Document(QObject):
    """`root` is the whole file's graph. `graph` is the one in view: `root`, or an entered agent.

    `changed` follows any change to either. `notice` carries a sentence for the user, such as why
    an edit was refused. `typed` carries `root` before and after an edit that the user made by hand,
    and `typed_in_file` the text of a proc's file before and after.
    """

    changed = Signal()
    entered_changed = Signal()
    selection_changed = Signal()
    faults_changed = Signal()
    notice = Signal(str)
    typed = Signal(object, object)
    typed_in_file = Signal(str, str)
    _planned = Signal(object)

    def __init__(
        self,
        graph: Graph | None = None,
        file: GraphFile | None = None,
        parent: QObject | None = None,
    ) -> None:
        super().__init__(parent)
        self.root = graph or (file.graph if file else Graph())
        self.file = file
        self.undo = QUndoStack(self)
        self.selection: tuple[str, ...] = ()
        self.faults: list[Fault] = []
        self.warnings: list[Fault] = []
        self.sources = Sources()
        self._burst = 0
        self._scanned: Mapping[str, Node] = {}
        self._held: dict[str, set[str]] = {}
        self._described: dict[str, tuple[Node, Described]] = {}
        self.levels = self._levels(())
        self._timer = QTimer(self, singleShot=True, interval=CHECK_DELAY_MS)
        self._timer.timeout.connect(self._check_soon)
        self._planned.connect(self._take_faults)
        self._timer.start()

    @property
    def path(self) -> Path | None:
        return self.file.path if self.file else None

    @property
    def folder(self) -> Path:
        return self.file.path.parent if self.file else Path.cwd()

    @property
    def graph(self) -> Graph:
        return self.levels[-1].graph

    @property
    def scope(self) -> Scope:
        return self.levels[-1].scope

    @property
    def entered(self) -> tuple[str, ...]:
        """The agent nodes that lead from `root` to `graph`."""
        return tuple(level.node for level in self.levels[1:])

    @property
    def read_only(self) -> bool:
        return self.levels[-1].home is None

    @property
    def selected_nodes(self) -> list[str]:
        return [item for item in self.selection if item in self.graph.nodes]

    def address(self, name: str) -> str:
        """The path in a run of one of `graph`'s nodes, without items or rounds."""
        return "/".join((*self.entered, name))

    def edit(
        self,
        label: str,
        change: Graph | Callable[[Graph], Graph],
        *,
        merge: Hashable = None,
        select: Iterable[str] | None = None,
    ) -> bool:
        """Make `graph` into `change`, as one undo step. Edits in a row with one `merge` share it.

        If `change` raises a WireloomError, that becomes a `notice` and the result is False.
        """
        home = self.levels[-1].home
        try:
            if home is None:
                raise WireloomError(
                    "This agent is kept in another file. Open that file, or go back and choose "
                    "“Make a separate copy”."
                )
            graph = change(self.graph) if callable(change) else change
        except WireloomError as error:
            self.notice.emit(str(error))
            return False
        if graph is not self.graph:
            root = put_at(self.root, home, graph)
            self.typed.emit(self.root, root)
            self.edit_root(label, root, merge=merge, select=select)
        return True

    def edit_root(
        self,
        label: str,
        root: Graph,
        *,
        merge: Hashable = None,
        select: Iterable[str] | None = None,
    ) -> None:
        """Like `edit` for the whole file, as when it is reloaded or a past run's is restored."""
        after = _State(root, self.entered, self.selection if select is None else tuple(select))
        key = None if merge is None else (merge, self.entered, self._burst)
        self.undo.push(_Edit(self, label, after, key))

    def end_merge(self) -> None:
        """The next edit starts an undo step of its own, whatever its `merge` key."""
        self._burst += 1

    def set_file(self, file: GraphFile | None) -> None:
        """After a save or reload. It changes neither the graph nor the undo stack's clean mark."""
        before, self.file = self.path, file
        if self.path != before:
            self.refresh()
        else:
            self._timer.start()

    def refresh(self) -> None:
        """Read the library, proc files and agent files anew."""
        self.sources = Sources()
        self._described.clear()
        self._show(_State(self.root, self.entered, self.selection))

    def select(self, items: Iterable[str]) -> None:
        graph = self.graph
        selection = tuple(item for item in dict.fromkeys(items) if has_item(graph, item))
        if selection != self.selection:
            self.selection = selection
            self.selection_changed.emit()

    def enter(self, nodes: Iterable[str], select: Iterable[str] = ()) -> None:
        """Show the agent that these nodes lead to from `root`; with none, `root` itself."""
        self._show(_State(self.root, tuple(nodes), tuple(select)))

    def describe(self, name: str) -> Described:
        """The ports and own faults of one of `graph`'s nodes: the same object while they hold."""
        level = self.levels[-1]
        node, known = level.graph.nodes[name], self._described.get(name)
        if known is None or known[0] is not node:
            known = self._described[name] = (node, level.scope.describe(node))
        return known[1]

    def is_called(self, name: str) -> bool:
        """Whether one of `graph`'s nodes holds this one's `call`."""
        before, nodes = self._scanned, self.graph.nodes
        self._scanned = nodes
        for holder in (*dropped(before, nodes), *replaced(before, nodes)):
            self._held.pop(holder, None)
            sources = nodes[holder].wires.values() if holder in nodes else ()
            if held := {
                ref.node for one in sources for ref in refs_of(one) if ref.port == CALL_PORT
            }:
                self._held[holder] = held
        return any(name in held for held in self._held.values())

    def type_of(self, source: Source) -> Type:
        """What a wire from `source` carries; `any` if that is not known."""
        graph, refs = self.graph, source if isinstance(source, list) else [source]
        inputs = {
            ref.port: port_of_input(graph, ref.port) for ref in refs if ref.port in graph.inputs
        }
        nodes = {ref.node: self.describe(ref.node) for ref in refs if ref.node in graph.nodes}
        try:
            return Wiring(inputs, nodes).type_of(source)
        except WireloomError:
            return ANY

    def plan(self) -> Plan:
        """Check `root` now. Otherwise that happens shortly after each edit."""
        self._timer.stop()
        plan = self._root_scope().plan(self.root)
        self._take_faults(plan)
        return plan

    def faults_by_item(self) -> dict[str, list[Fault]]:
        """The faults of `graph`, by the item that has them."""
        home, found = self.levels[-1].home, dict[str, list[Fault]]()
        prefix = tuple(key for name in home or () for key in ("agents", name))
        for fault in self.faults if home is not None else ():
            if not fault.file and fault.path[: len(prefix)] == prefix:
                match fault.path[len(prefix) :]:
                    case ("nodes", name, *_):
                        found.setdefault(str(name), []).append(fault)
                    case ("inputs" | "outputs" as section, name, *_):
                        found.setdefault(f"{section}.{name}", []).append(fault)
        return found

    def locate(self, fault: Fault) -> tuple[tuple[str, ...], str]:
        """The nodes to enter to see a fault, and the item that has it there, or ""."""
        home, path = list[str](), tuple(map(str, fault.path))
        while len(path) > 1 and path[0] == "agents":
            home, path = [*home, path[1]], path[2:]
        entered = (
            self.entered if self.levels[-1].home == tuple(home) else way_to(self.root, tuple(home))
        )
        if entered is None or len(path) < 2:
            return self.entered if entered is None else entered, ""
        return entered, path[1] if path[0] == "nodes" else f"{path[0]}.{path[1]}"

    def _root_scope(self) -> Scope:
        return Scope(self.root.agents, self.folder, self.sources, self.path)

    def _levels(self, entered: tuple[str, ...]) -> list[Level]:
        levels = [Level("", self.root, self._root_scope(), ())]
        for name in entered:
            outer = levels[-1]
            node = outer.graph.nodes.get(name)
            if node is None or (agent := outer.scope.describe(node).agent) is None:
                break
            home = None if outer.home is None else home_of(self.root, outer.home, node.type)
            levels.append(Level(name, agent.graph, agent.scope, home))
        return levels

    def _show(self, state: _State) -> None:
        before = _State(self.root, self.entered, self.selection)
        self.root = state.root
        self.levels = self._levels(state.entered)
        moved, graph = self.entered != before.entered, self.graph
        if moved:
            self._described.clear()
        elif self.root.agents is not before.root.agents:
            self._described = {name: one for name, one in self._described.items() if one[1].type}
        self.selection = tuple(item for item in state.selection if has_item(graph, item))
        if not _same_work(self.root, before.root) or self.root is before.root:
            self._timer.start(CHECK_DELAY_MS + len(self.root.nodes) // 8)
        if moved:
            self.entered_changed.emit()
        self.changed.emit()
        if moved or self.selection != before.selection:
            self.selection_changed.emit()

    def _check_soon(self) -> None:
        scope, root = self._root_scope(), self.root

        def check() -> None:
            plan = scope.plan(root)
            with contextlib.suppress(RuntimeError):  # The document was closed meanwhile.
                self._planned.emit(plan)

        if len(root.nodes) <= CHECKED_IN_PLACE:
            check()
        else:
            threading.Thread(target=check, name="wireloom-check", daemon=True).start()

    def _take_faults(self, plan: Plan) -> None:
        faults = [*(self.file.faults if self.file else ()), *plan.faults]
        current = _same_work(plan.graph, self.root)
        if current and (faults, plan.warnings) != (self.faults, self.warnings):
            self.faults, self.warnings = faults, plan.warnings
            self.faults_changed.emit()
