"""What was said and called in a run, read from its states or from a list of messages."""

import functools
from collections.abc import Iterator, Mapping
from itertools import islice
from typing import Any, Literal, NamedTuple

from wireloom.events import ACTIVE, NodeState, Status, Usage
from wireloom.graph import CALL_PORT, placeholders, refs_of
from wireloom.plan import Described, Plan
from wireloom.values import SKIPPED, Call, is_call, to_text
from wireloom_editor.runs.results import inputs_of

PERSON = "you"


class Entry(NamedTuple):
    """`value` is what was said, or a tool's arguments. `result` is what the tool gave.
    `going` stands in for what is still to come."""

    kind: Literal["heading", "message", "tool", "note"]
    name: str
    value: Any = ""
    result: Any = None
    failure: str = ""
    depth: int = 0
    going: str = ""


def _asks(node: Described) -> bool:
    return node.node.type == "ask" or node.control.approve


def _calls(node: Described) -> bool:
    wires, ports = node.node.wires, node.ports.inputs
    return any(
        (name in ports and is_call(ports[name].type))
        or any(ref.port == CALL_PORT for ref in refs_of(source))
        for name, source in wires.items()
    )


class Talkers:
    """The nodes of a plan in which anything can be said. All others are not even looked into."""

    def __init__(self, plan: Plan) -> None:
        self.inside: dict[str, Talkers | None] = {}
        self.asking: set[str] = set()
        for name, planned in plan.nodes.items():
            node = planned.described
            inner = talkers_of(node.agent) if node.agent else None
            if _asks(node) or _calls(node) or (inner and inner.inside):
                self.inside[name] = inner
            if node.node.type == "ask" and not planned.called:
                self.asking.add(name)


talkers_of = functools.lru_cache(maxsize=16)(Talkers)


class Reading:
    """Of a node that runs once per item, only the last `most_items` are read, if that is set."""

    def __init__(self, most_items: int | None = None) -> None:
        self._most_items = most_items

    def run(self, state: NodeState, plan: Plan, only: str = "") -> list[Entry]:
        """All of it, or the part within one top-level node."""
        talkers, states = talkers_of(plan), state.children
        names = [only] if only else talkers.inside
        tops = sorted((states[n] for n in names if n in states), key=lambda one: one.started)
        return [entry for top in tops for entry in self._node(top, talkers, 0)]

    def _node(self, state: NodeState, talkers: Talkers | None, depth: int) -> Iterator[Entry]:
        name = state.at.rpartition("/")[2]
        asks = talkers is not None and name in talkers.asking
        inner = talkers.inside.get(name) if talkers else None
        yield from self._inside(state, inner, depth, asks)

    def _inside(
        self, state: NodeState, talkers: Talkers | None, depth: int, asks: bool = False
    ) -> Iterator[Entry]:
        children = list(islice(reversed(state.children.values()), self._most(state)))[::-1]
        if calls := [child for child in children if child.name]:
            yield from self._conversation(state, calls, depth)
        elif asks and state.outputs and not children:
            yield Entry("heading", state.at, depth=depth)
            yield Entry("message", "question", _prompt(state), depth=depth)
            yield Entry("message", PERSON, state.outputs["text"], depth=depth)
        if (left_out := len(state.children) - len(children)) > 0:
            yield Entry("note", "", f"{left_out:,} earlier items of {state.at} are not shown.")
        for child in children:
            if not child.at.endswith("]"):
                yield from self._node(child, talkers, depth)
            elif not child.name:
                yield from self._inside(child, talkers, depth, asks)

    def _most(self, state: NodeState) -> int | None:
        return self._most_items if state.items is not None else None

    def _conversation(
        self, state: NodeState, calls: list[NodeState], depth: int
    ) -> Iterator[Entry]:
        listed = inputs_of(state).get("speakers")
        speakers = {one.name for one in _listed(listed) if isinstance(one, Call)}
        if not depth:
            yield Entry("heading", state.at)
            if prompt := _heard(calls[0]) if calls[0].name in speakers else _prompt(state):
                yield Entry("message", "prompt", prompt)
        for call, following in zip(calls, [*calls[1:], None], strict=True):
            if call.name not in speakers:
                yield _tool(call, depth)
                yield from self._inside(call, None, depth + 1)
            # A turn that did not fit the context is taken again, and the log says so.
            elif not (call.status is Status.FAILED and following and following.name == call.name):
                yield from self._turn(call, depth)
        if not speakers and not state.name and (said := _said(state)):
            name = state.at.rpartition("/")[2]
            yield Entry("message", name, said, depth=depth, going=_going(state))
        elif speakers and not depth:
            yield from _closing(state)

    def _turn(self, call: NodeState, depth: int) -> Iterator[Entry]:
        inner = list(self._inside(call, None, depth + 1))
        going, said = _going(call), _said(call)
        failure = call.message if call.status is Status.FAILED else ""
        if going and not inner and call.live:
            said = call.live.text
        if inner:
            yield Entry("message", call.name, None, depth=depth)
            yield from inner
        if said or not (inner and going):
            yield Entry("message", call.name, said, None, failure, depth, going)


def _going(state: NodeState) -> str:
    return f"{state.message}…" if state.status in ACTIVE else ""


def _listed(value: Any) -> list[Any]:
    return [inner for one in value for inner in _listed(one)] if type(value) is list else [value]


def _prompt(state: NodeState) -> str:
    inputs = inputs_of(state)
    prompt = inputs.get("prompt")
    if isinstance(prompt, str) and inputs.keys() >= set(placeholders.names_in(prompt)):
        return to_text(placeholders.fill(prompt, inputs))
    return prompt if isinstance(prompt, str) else ""


def _heard(call: NodeState) -> str:
    heard = next(iter((call.inputs or {}).values()), "")
    return to_text(heard[-1]["content"] if isinstance(heard, list) else heard)


def _result(outputs: Mapping[str, Any]) -> Any:
    made = {name: value for name, value in outputs.items() if value is not SKIPPED}
    return made["text"] if "text" in made else next(iter(made.values())) if len(made) == 1 else made


def _said(state: NodeState) -> Any:
    return _result(state.outputs) if state.outputs else state.text


def _tool(call: NodeState, depth: int) -> Entry:
    result = _result(call.outputs) if call.outputs else None
    failure = call.message if call.status in (Status.FAILED, Status.SKIPPED) else ""
    return Entry("tool", call.name, call.inputs or {}, result, failure, depth, _going(call))


def _closing(state: NodeState) -> Iterator[Entry]:
    outputs = state.outputs or {}
    summary = outputs.get("summary")
    if summary and summary not in outputs.get("text", ""):
        yield Entry("message", "summary", summary)
    notes = [*state.log.splitlines(), *([f"{state.usage}."] if state.usage != Usage() else [])]
    if state.status not in ACTIVE and notes:
        yield Entry("note", "", " ".join(notes))
    elif state.log:
        yield Entry("note", "", state.log.strip())


def is_conversation(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(map(_is_message, value[:50]))


def _is_message(value: Any) -> bool:
    return isinstance(value, dict) and value.keys() >= {"role", "content"}


def of_messages(messages: list[Any]) -> list[Entry]:
    messages = list(filter(_is_message, messages))
    entries: list[Entry] = []
    calls: dict[str, int] = {}
    for message in messages:
        called = message.get("tool_calls")
        called = [one for one in _listed(called) if isinstance(one, dict)]
        if message["role"] == "tool" and (key := str(message.get("tool_call_id"))) in calls:
            entries[calls[key]] = entries[calls[key]]._replace(result=message["content"])
        elif message["content"] or not called:
            name = str(message.get("name") or message["role"])
            entries.append(Entry("message", name, message["content"] or ""))
        for call in called:
            calls[str(call.get("id"))] = len(entries)
            entries.append(Entry("tool", str(call.get("name", "")), call.get("arguments")))
    return entries
