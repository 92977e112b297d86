"""One run that the user asked for, from the queue to its end."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple, Self

from wireloom.events import Called, Event, Failed, Log, NodeState, Progress, RunState, Status
from wireloom.graph import Graph
from wireloom.plan import Plan

if TYPE_CHECKING:
    from wireloom.history import PastRun, Resumable

ASK_ABOVE = 1_000
"""Planned model calls."""

Outputs = Mapping[str, Any]


class Wish(NamedTuple):
    """What to run. With `alone`, the targets take their inputs from results that still hold.

    `replay` is an earlier run whose work stands, except its failures and the addresses in `redo`.
    """

    title: str = "Run"
    targets: tuple[str, ...] = ()
    alone: bool = False
    sample: int | None = None
    fresh: bool = False
    replay: int | None = None
    redo: tuple[str, ...] = ()
    resume: Resumable | None = None
    allowed_calls: float = ASK_ABOVE


class Line(NamedTuple):
    """Part of the run's log."""

    at: str
    text: str
    failure: bool = False


@dataclass(eq=False)
class Job:
    """`nodes` are the top-level ones that it runs. `inputs` are as the user gave them, and
    `accepted` as it got them, with the defaults.

    `failures` are the innermost addresses that failed, and `failed_items` the items that hold one,
    by their node's address. `answerers` are the models that it asked, and `progressing` is the
    state that last reported progress."""

    wish: Wish
    graph: Graph
    inputs: Mapping[str, Any]
    pins: Mapping[str, Outputs]
    id: int = 0
    plan: Plan | None = None
    nodes: Collection[str] = ()
    accepted: Mapping[str, Any] = field(default_factory=dict)
    state: RunState = field(default_factory=RunState)
    log: list[Line] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)
    failed_items: dict[str, list[int]] = field(default_factory=dict)
    answerers: dict[str, None] = field(default_factory=dict)
    progressing: NodeState | None = None
    _failed_within: set[str] = field(default_factory=set)

    @classmethod
    def of_past(cls, past: PastRun) -> Self:
        run = past.state.run
        inputs = chosen_inputs(past.plan, run.inputs or {})
        job = cls(Wish(), past.plan.graph, inputs, {}, past.row.id, past.plan, [*run.children])
        job.state, job.accepted = past.state, run.inputs or {}
        for state in sorted(past.state.states.values(), key=lambda one: (one.ended, -len(one.at))):
            job.log += [Line(state.at, state.log)] if state.log else []
            for call in state.calls:
                job._note_call(call)
            if state.status is Status.FAILED:
                job._note_failure(state)
        return job

    @property
    def sources(self) -> Mapping[str, str]:
        """The texts of the other files that the graph uses."""
        if self.plan is None:
            return {}
        own = str(self.plan.scope.file)
        return {path: text for path, text in self.plan.scope.sources.texts.items() if path != own}

    def apply(self, event: Event) -> None:
        state = self.state.apply(event)
        if type(event) is Log:
            self.log.append(Line(event.at, event.text))
        elif type(event) is Progress:
            self.progressing = state
        elif type(event) is Called:
            self._note_call(event)
        elif type(event) is Failed:
            self._note_failure(state)

    def _note_call(self, call: Called) -> None:
        if call.usage.calls:
            self.answerers[call.label] = None

    def _note_failure(self, state: NodeState) -> None:
        if any(outer.name for outer in state.lineage()):
            # A call's error goes to its caller, which fails in turn if it cannot go on.
            if not any(inner.status is Status.FAILED for inner in state.children.values()):
                self.log.append(Line(state.at, f"{state.message}\n"))
            return
        if state.at not in self._failed_within:
            self.failures.append(state.at)
            self.log.append(Line(state.at, f"{state.message}\n", failure=True))
        for outer in state.lineage():
            if outer.at in self._failed_within:
                break
            self._failed_within.add(outer.at)
            if outer.parent and outer.parent.items is not None:
                number = int(outer.at[len(outer.parent.at) + 1 : -1])
                self.failed_items.setdefault(outer.parent.at, []).append(number)


def chosen_inputs(plan: Plan, inputs: Mapping[str, Any]) -> dict[str, Any]:
    """Those of a run's inputs that are not just the defaults."""
    defaults = plan.defaults
    return {k: v for k, v in inputs.items() if k not in defaults or defaults[k] != v}
