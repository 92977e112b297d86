"""The spawned agents of a run and their messages, read from its states as they come."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from wireloom.events import ACTIVE, NodeState, RunState, Status, node_path
from wireloom.plan import Plan
from wireloom.values import Call, to_text

_UNFINISHED = (Status.PENDING, *ACTIVE)


@dataclass(eq=False)
class Agent:
    """`heard` are the calls in which it answers a message."""

    call: Call
    heard: list["Message"] = field(default_factory=list)

    @property
    def name(self) -> str:
        return self.call.name

    @property
    def code(self) -> str:
        return str(self.call.keys["code"])

    @property
    def busy(self) -> bool:
        return any(one.state.status in ACTIVE for one in self.heard)

    @property
    def failed(self) -> bool:
        return any(one.state.status is Status.FAILED for one in self.heard)


class Message(NamedTuple):
    """With no `sender`, it is from a node of the graph."""

    sender: Agent | None
    receiver: Agent
    state: NodeState


def spawns(plan: Plan, seen: set[Plan]) -> bool:
    seen.add(plan)
    nodes = [node.described for node in plan.nodes.values()]
    return any(
        one.node.type == "spawn"
        or (one.agent and one.agent not in seen and spawns(one.agent, seen))
        for one in nodes
    )


class Census:
    def __init__(self, run: RunState) -> None:
        self.run = run
        self.agents: dict[str, Agent] = {}
        self.messages: dict[str, Message] = {}
        self._read = 0
        self._open: list[NodeState] = []

    def update(self) -> None:
        """Looks only at the states that are new, or were still going the last time."""
        fresh = list(
            itertools.islice(reversed(self.run.states.values()), len(self.run.states) - self._read)
        )
        self._read += len(fresh)
        states = [*self._open, *reversed(fresh)]
        for state in states:
            agent = (state.outputs or {}).get("agent")
            if type(agent) is Call and agent.bound.get("member", {}).get("born") == state.at:
                self.agents.setdefault(state.at, Agent(agent))
        for state in states:
            if state.name and state.calls and state.at not in self.messages:
                self._note_message(state)
        self._open = [state for state in states if state.status in _UNFINISHED]

    def _note_message(self, state: NodeState) -> None:
        request = state.calls[0].request
        born = request.get("spawned at") if isinstance(request, dict) else None
        if receiver := self.agents.get(str(born)):
            outer = self.messages.get(state.parent.at) if state.parent else None
            message = self.messages[state.at] = Message(outer and outer.receiver, receiver, state)
            receiver.heard.append(message)

    def transcript(self, agent: Agent) -> Iterator[tuple[str, str, bool]]:
        """Who spoke to whom, what was said, and whether that is a failure."""
        for message in agent.heard:
            state = message.state
            sender = message.sender.name if message.sender else node_path(state.at)
            yield f"{sender} → {agent.name}", _asked(state), False
            for inner in list(state.children.values()):
                yield f"{agent.name} → {inner.name}", _asked(inner), False
                yield from _answer(inner, f"{inner.name} → {agent.name}")
            if state.log:
                yield f"{agent.name} printed", state.log.rstrip(), False
            yield from _answer(state, f"{agent.name} → {sender}")


def _asked(state: NodeState) -> str:
    first, *others = [*(state.inputs or {}).items()] or [("", "")]
    return "\n".join([to_text(first[1]), *(f"{name}: {to_text(value)}" for name, value in others)])


def _answer(state: NodeState, who: str) -> Iterator[tuple[str, str, bool]]:
    if state.status is Status.FAILED:
        yield who, state.message, True
    elif state.outputs:
        yield who, to_text(next(iter(state.outputs.values()))), False
    elif state.text:
        yield who, state.text, False
