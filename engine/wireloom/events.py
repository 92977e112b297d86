"""What a run reports, and the one reducer that the editor, the terminal and history share.

Each event is `at` an address: node ids joined by `/`, each followed by `[ITEM]`, `[round N]` and
`[try N]` where the node has those, as in `chapters[3][try 2]/write`. Items count from 0, as in
references. A call that a node makes is at `[call N]` within it.

An address never depends on the order in which things finish. The run itself is at "".
"""

import enum
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple, assert_never, get_args

from wireloom.values import Image

LOG_KEPT = 200_000


class Status(enum.StrEnum):
    PENDING = "pending"
    WAITING = "waiting"
    RUNNING = "running"
    PAUSED = "paused"
    DONE = "done"
    SKIPPED = "skipped"
    FAILED = "failed"
    BLOCKED = "not run"
    STOPPED = "stopped"


ACTIVE = (Status.WAITING, Status.RUNNING, Status.PAUSED)


class Usage(NamedTuple):
    """What model calls cost. `seconds` is time spent working, without time in a queue."""

    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    seconds: float = 0.0
    cost: float = 0.0

    def plus(self, other: "Usage") -> "Usage":
        return Usage._make(mine + theirs for mine, theirs in zip(self, other, strict=True))

    def __str__(self) -> str:
        parts = [f"{self.calls:,} model call{'' if self.calls == 1 else 's'}"]
        if self.input_tokens or self.output_tokens:
            parts.append(f"{self.input_tokens:,} tokens in, {self.output_tokens:,} out")
        parts.append(f"{self.seconds:.1f} s")
        return ", ".join([*parts, f"cost {self.cost:.4g}"] if self.cost else parts)


class Started(NamedTuple):
    """An item, round or try lists only the inputs that differ from its node's."""

    at: str
    time: float
    inputs: Mapping[str, Any]


class Finished(NamedTuple):
    """An instant node has no `Started`, so this carries its inputs."""

    at: str
    time: float
    outputs: Mapping[str, Any]
    inputs: Mapping[str, Any] | None = None


class Failed(NamedTuple):
    """`passed` means that `on_error: skip` let the run go on."""

    at: str
    time: float
    message: str
    detail: str = ""
    passed: bool = False


class Ended(NamedTuple):
    """Skipped, stopped, or not run because something before it failed."""

    at: str
    time: float
    status: str
    reason: str = ""


class Waiting(NamedTuple):
    """An empty reason means that the wait is over."""

    at: str
    time: float
    reason: str


class Paused(NamedTuple):
    """At a breakpoint. `Run.proceed` goes on."""

    at: str
    time: float
    inputs: Mapping[str, Any]


class Asked(NamedTuple):
    """A question for a person. `Run.answer` takes the reply, which must fit `schema` if there is
    one. With a `default` and no schema, that is a draft to edit."""

    at: str
    time: float
    prompt: str
    default: Any = None
    schema: Mapping[str, Any] | None = None


class Invoked(NamedTuple):
    """A call is about to start here. `node` is the address of the node, if it is in a graph."""

    at: str
    name: str
    node: str


class Spread(NamedTuple):
    """The node is about to run for this many items."""

    at: str
    total: int


class Text(NamedTuple):
    """A fragment of a streamed answer. None discards what came so far."""

    at: str
    text: str | None
    thinking: bool = False


class Progress(NamedTuple):
    at: str
    done: float
    total: float
    label: str = ""
    preview: Image | None = None


class Log(NamedTuple):
    at: str
    text: str


class Called(NamedTuple):
    """A request to a model or server, exactly as sent. A `reused` answer cost this run nothing."""

    at: str
    label: str
    request: Any
    usage: Usage = Usage()
    reused: bool = False


Event = (
    Started | Finished | Failed | Ended | Waiting | Paused | Asked | Invoked | Spread | Text
    | Progress | Log | Called
)  # fmt: skip
EVENT_TYPES: dict[str, Any] = {kind.__name__: kind for kind in get_args(Event)}

_SUFFIX = re.compile(r"\[[^\]]*\]")


def parent_of(at: str) -> str:
    return at[: max(at.rfind("[" if at.endswith("]") else "/"), 0)]


def node_path(at: str) -> str:
    """The address without items, rounds and tries: `chapters/write`."""
    return _SUFFIX.sub("", at)


def is_within(at: str, outer: str) -> bool:
    return at.startswith(outer) and at[len(outer) : len(outer) + 1] in ("", "/", "[")


@dataclass(slots=True, eq=False)
class NodeState:
    """A node, or one of its items, rounds or tries. `usage` and `reused` sum all that is inside.

    `live` is the state inside this one (or itself) whose text or progress is worth showing now.
    A call has the `name` of what it calls, and is among the `invocations` of its `callee`.
    `question` is the one that waits here for an answer.
    """

    at: str
    parent: "NodeState | None" = field(default=None, repr=False)
    status: Status = Status.PENDING
    started: float = 0.0
    ended: float = 0.0
    inputs: Mapping[str, Any] | None = None
    outputs: Mapping[str, Any] | None = None
    message: str = ""
    detail: str = ""
    passed: bool = False
    text: str = ""
    thinking: str = ""
    log: str = ""
    progress: Progress | None = None
    items: int | None = None
    items_ended: int = 0
    items_failed: int = 0
    waits: tuple[tuple[float, float], ...] = ()
    calls: tuple[Called, ...] = ()
    usage: Usage = field(default=Usage())
    reused: int = 0
    children: dict[str, "NodeState"] = field(default_factory=dict, repr=False)
    live: "NodeState | None" = field(default=None, repr=False)
    question: Asked | None = None
    name: str = ""
    callee: "NodeState | None" = field(default=None, repr=False)
    invocations: "list[NodeState] | None" = field(default=None, repr=False)

    @property
    def seconds(self) -> float:
        return max(self.ended - self.started, 0.0)

    def lineage(self) -> Iterator["NodeState"]:
        """This state, then each that contains it, up to the run."""
        state: NodeState | None = self
        while state is not None:
            yield state
            state = state.parent


class RunState:
    """Events folded into a state per address. It changes in place: a run can have a million.

    Without `keep_inner`, what ends inside a node is dropped, so memory stays flat.
    """

    def __init__(self, *, keep_inner: bool = True) -> None:
        self.run = NodeState("")
        self.states = {"": self.run}
        self._keep_inner = keep_inner

    def _state(self, at: str) -> NodeState:
        state = self.states.get(at)
        if state is None:
            parent = self._state(parent_of(at))
            state = self.states[at] = parent.children[at] = NodeState(at, parent)
        return state

    def apply(self, event: Event) -> NodeState:
        """Returns the state that the event was about; those in its lineage may change too."""
        state = self._state(event.at)
        match event:
            case Finished():
                state.outputs, state.message = event.outputs, ""
                state.inputs = state.inputs if event.inputs is None else event.inputs
                self._end(state, Status.DONE, event.time)
            case Started():
                state.status, state.started, state.inputs = Status.RUNNING, event.time, event.inputs
            case Text():
                if event.text is None:
                    state.text = state.thinking = ""
                elif event.thinking:
                    state.thinking += event.text
                else:
                    state.text += event.text
                self._show(state)
            case Failed():
                state.message, state.detail, state.passed = event[2:]
                self._end(state, Status.FAILED, event.time)
            case Ended():
                state.message = event.reason
                self._end(state, Status(event.status), event.time)
            case Waiting():
                self._wait(state, event)
            case Paused():
                state.status, state.inputs = Status.PAUSED, event.inputs
            case Asked():
                state.question = event
            case Invoked():
                self._invoke(state, event)
            case Spread():
                state.items = event.total
            case Progress():
                state.progress = event if event.done < event.total else None
                self._show(state)
            case Log():
                state.log = (state.log + event.text)[-LOG_KEPT:]
            case Called():
                state.calls += (event,)
                for outer in state.lineage():
                    outer.usage = outer.usage.plus(event.usage)
                    outer.reused += event.reused
            case _:
                assert_never(event)
        return state

    def _invoke(self, state: NodeState, event: Invoked) -> None:
        state.name = event.name
        if callee := self.states.get(event.node) if event.node else None:
            state.callee = callee
            if self._keep_inner:
                callee.invocations = callee.invocations or []
                callee.invocations.append(state)

    @staticmethod
    def _show(state: NodeState) -> None:
        # Stay with one stream until it ends, so that concurrent items do not flicker.
        for outer in state.lineage():
            for shown in (outer, outer.callee) if outer.callee else (outer,):
                if shown.live is None or shown.live.status is not Status.RUNNING:
                    shown.live = state

    @staticmethod
    def _wait(state: NodeState, event: Waiting | Ended) -> None:
        state.question = None
        if state.status is Status.WAITING:
            state.waits = (*state.waits[:-1], (state.waits[-1][0], event.time))
        if isinstance(event, Waiting):
            state.status = Status.WAITING if event.reason else Status.RUNNING
            state.message = event.reason
            state.waits += ((event.time, event.time),) if event.reason else ()

    def _end(self, state: NodeState, status: Status, time: float) -> None:
        if state.status is Status.WAITING:
            self._wait(state, Ended(state.at, time, status))
        state.status, state.ended, state.progress = status, time, None
        state.started = state.started or time
        parent = state.parent
        if parent is None:
            for inner in self.states.values():
                if inner.status in ACTIVE:
                    inner.status, inner.ended, inner.message = Status.STOPPED, time, ""
                    inner.question = None
            return
        if parent.items is not None:
            parent.items_ended += 1
            parent.items_failed += status is Status.FAILED
        if not self._keep_inner and parent is not self.run:
            self._drop(state)
            del parent.children[state.at]

    def _drop(self, state: NodeState) -> None:
        del self.states[state.at]
        for child in state.children.values():
            self._drop(child)
