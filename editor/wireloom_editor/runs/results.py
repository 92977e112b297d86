"""The latest result of each node, whichever run made it, and the item or round being looked at."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from wireloom.errors import WireloomError
from wireloom.events import NodeState, Status, node_path, parent_of
from wireloom.graph import INPUTS, Graph, Ref, refs_of
from wireloom.plan import descendants, stale
from wireloom.values import SKIPPED
from wireloom_editor.runs.job import Job, Outputs
from wireloom_editor.runs.marks import Marks


def top_of(at: str) -> str:
    return at.partition("/")[0].partition("[")[0]


def inputs_of(state: NodeState) -> dict[str, Any]:
    """An item, round or try lists only what differs from its node, so the rest is looked up."""
    inherits = state.at.endswith("]") and not state.name
    outer = inputs_of(state.parent) if state.parent and inherits else {}
    return {**outer, **(state.inputs or {})}


def path_of(state: NodeState) -> str:
    """Like `node_path`, but a call belongs to the node that was called, not to its caller."""
    for outer in state.lineage():
        if outer.callee:
            return path_of(outer.callee) + node_path(state.at[len(outer.at) :])
    return node_path(state.at)


class Level(NamedTuple):
    """A choice among the items, rounds or tries of `state`, the calls that it made, or the uses
    that others made of it. With none `picked`, it is the whole."""

    state: NodeState
    kind: str
    numbers: range
    picked: int | None

    @property
    def key(self) -> tuple[str, str]:
        # Nodes of one graph share their item, so that one can follow it from node to node.
        path = node_path(self.state.at)
        return path.rpartition("/")[0] if self.kind == "item" else path, self.kind

    def address(self, number: int) -> str:
        word = "" if self.kind == "item" else f"{self.kind} "
        return (
            self.state.at if (word, number) == ("try ", 1) else f"{self.state.at}[{word}{number}]"
        )

    def child(self, number: int) -> NodeState | None:
        if self.state.invocations and self.kind == "use":
            return self.state.invocations[number - 1]
        at = self.address(number)
        return self.state if at == self.state.at else self.state.children.get(at)


def _number(at: str) -> tuple[str, int]:
    kind, _, number = at[at.rindex("[") + 1 : -1].rpartition(" ")
    return kind or "item", int(number)


def _choices(state: NodeState) -> tuple[str, range] | None:
    if state.invocations:
        return "use", range(1, len(state.invocations) + 1)
    if state.items is not None:
        return ("item", range(state.items)) if state.items else None
    last = next(reversed(state.children), "")
    if not last.endswith("]"):
        return None
    kind, number = _number(last)
    return kind, range(1, number + 1)


class Results:
    """A run of part of the graph leaves the other nodes' results as they were."""

    def __init__(self, marks: Marks) -> None:
        self._marks = marks
        self._pinned: dict[str, tuple[NodeState | None, NodeState]] = {}
        self.latest: Job | None = None
        self.origins: dict[str, Job] = {}
        self._picks: dict[tuple[str, str], int] = {}

    def begin(self, job: Job) -> None:
        self.latest = job
        self.origins = self.origins | dict.fromkeys(job.nodes, job)

    def find(self, at: str) -> NodeState | None:
        job = self.origins.get(top_of(at)) if at else self.latest
        state = job.state.states.get(at) if job else None
        outputs = self._marks.pins.get(at)
        if outputs is None or (state and state.outputs is outputs):
            return state
        made, edited = self._pinned.get(at, (None, None))
        if edited is None or edited.outputs is not outputs or made is not state:
            inputs = state.inputs if state else None
            edited = NodeState(at, status=Status.DONE, inputs=inputs, outputs=outputs)
            self._pinned[at] = state, edited
        return edited

    def pick(self, level: Level, number: int | None) -> None:
        if number is None:
            self._picks.pop(level.key, None)
        else:
            self._picks[level.key] = number

    def reveal(self, at: str) -> None:
        """Pick the items, rounds and tries that lead to this address, and none beyond it."""
        state = self.find(at)
        if state and (choices := _choices(state)):
            self.pick(Level(state, *choices, None), None)
        call = next((one for one in state.lineage() if one.callee), None) if state else None
        if call and call.callee and call.callee.invocations:
            self.reveal(call.callee.at)
            use = Level(call.callee, "use", range(0), None)
            self.pick(use, call.callee.invocations.index(call) + 1)
        while at and not (call and at == call.at):
            at, inner = parent_of(at), at
            if inner.endswith("]") and (outer := self.find(at)):
                kind, number = _number(inner)
                self.pick(Level(outer, kind, range(0), None), number)

    def path_at(self, at: str) -> str:
        state = self.find(at) if "[call " in at else None
        return path_of(state) if state else node_path(at)

    def descend(self, state: NodeState, entering: bool) -> tuple[NodeState | None, list[Level]]:
        """Follow the picks within one node. When `entering` an agent, some choice must be made."""
        levels: list[Level] = []
        while choices := _choices(state):
            level = Level(state, *choices, None)
            picked = self._picks.get(level.key, -1)
            if picked not in level.numbers:
                if not entering:
                    return state, [*levels, level]
                picked = level.numbers[0 if level.kind == "item" else -1]
            levels.append(level._replace(picked=picked))
            inner = level.child(picked)
            if inner is None or inner is state:
                return inner, levels
            state = inner
        return state, levels

    def walk(self, path: Sequence[str]) -> tuple[NodeState | None, list[Level]]:
        """The whole state of the node at this path of names, and the choices on the way to it."""
        state = self.find(path[0] if path else "")
        levels: list[Level] = []
        for name in path[1:]:
            if state:
                state, more = self.descend(state, entering=True)
                levels += more
                state = state and state.children.get(f"{state.at}/{name}")
        return state, levels

    def terminal(self, entered: Sequence[str], graph: Graph, item: str) -> NodeState | None:
        """A state for `inputs.NAME` or `outputs.NAME`, whose one output is that value."""
        section, _, name = item.partition(".")
        source = Ref(INPUTS, name) if section == INPUTS else graph.outputs.get(name)
        try:
            found = [
                ref.follow(self._outputs(entered, ref.node)[ref.port])
                for ref in refs_of(source or [])
            ]
        except (KeyError, WireloomError):
            return None
        if not found:
            return None
        present = [one for one in found if one is not SKIPPED]
        value = present if isinstance(source, list) else found[0]
        status = Status.SKIPPED if value is SKIPPED else Status.DONE
        return NodeState(item, status=status, outputs={name: value})

    def _outputs(self, entered: Sequence[str], name: str) -> Outputs:
        if name == INPUTS:
            agent = self.walk(entered)[0]
            inner = self.descend(agent, entering=True)[0] if agent and entered else agent
            return inputs_of(inner) if inner else {}
        state = self.walk((*entered, name))[0]
        if state and state.status is Status.SKIPPED:
            return defaultdict(lambda: SKIPPED)
        return (state and state.outputs) or {}

    def holding(self, names: set[str]) -> dict[str, Outputs]:
        """The outputs of those of these nodes that were made in whole."""
        states = {name: self.find(name) for name in names}
        return {
            name: state.outputs
            for name, state in states.items()
            if state and state.outputs is not None and state.status is Status.DONE
            if name in self.origins and not self.origins[name].wish.sample
        }


def _differing(before: Mapping[str, Any], after: Mapping[str, Any]) -> Iterator[str]:
    return (name for name in {*before, *after} if before.get(name) != after.get(name))


def stale_nodes(
    origins: Mapping[str, Job], graph: Graph, inputs: Mapping[str, Any], pins: Mapping[str, Outputs]
) -> set[str]:
    """The nodes whose results came from another graph, other inputs or an older parent."""
    by_job: dict[Job, set[str]] = defaultdict(set)
    for name, job in origins.items():
        by_job[job].add(name)
    found: set[str] = set()
    for job, names in by_job.items():
        changed = dict.fromkeys(_differing(job.inputs, inputs))
        specs = {name: spec for name, spec in job.graph.inputs.items() if name not in changed}
        before = Graph(inputs=specs, nodes=job.graph.nodes, agents=job.graph.agents)
        newer = [name for name, other in origins.items() if other.id > job.id]
        # Pinning the very result that a node gave changes nothing after it.
        newer += [
            name
            for name in _differing(job.pins, pins)
            if name in job.pins or name not in origins or pins[name] != _made(origins[name], name)
        ]
        found |= names & (stale(before, graph) | (descendants(graph, newer) if newer else set()))
    return found - pins.keys()


def _made(job: Job, name: str) -> Outputs | None:
    state = job.state.states.get(name)
    return state.outputs if state else None
