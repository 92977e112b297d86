"""A `loop_start` and `loop_end` pair as one node, whose body is an agent of the same file."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from wireloom.graph import INPUTS, Ref
from wireloom.graph.edits import free_name
from wireloom.settings import Limits
from wireloom_nodes.importers.draft import Draft, Given
from wireloom_nodes.importers.workflow.config import Step, variable_in
from wireloom_nodes.importers.workflow.scope import Picture, Scope, Value, like

START, END = "loop_start", "loop_end"
_DEEPEST = 16
_ADVANCE = '''def next_round(counter: int, maximum: int) -> dict:
    """The steps of this loop change its counter or its maximum, so it is tested each round."""
    return {"counter": counter + 1, "done": counter + 1 >= maximum}
'''


class Loop(NamedTuple):
    start: Step
    body: list["Step | Loop"]
    end: Step

    def steps(self) -> Iterator[Step]:
        """Those between its start and its end."""
        for item in self.body:
            yield from [item.start, *item.steps(), item.end] if isinstance(item, Loop) else [item]


def nested(steps: list[Step], function_of: Callable[[Step], str]) -> list[Step | Loop]:
    """A start or an end that has no partner stays a step."""
    items: list[Step | Loop] = []
    starts: list[tuple[int, Step]] = []
    for step in steps:
        function, marker = function_of(step), variable_in(step.params.get("step_index"))
        if function == START and len(step.outputs) >= 3 and "loop_max" in step.params:
            starts.append((len(items), step))
        elif function == END and 0 < len(starts) <= _DEEPEST:
            place, start = starts[-1]
            if marker == start.outputs[0] and {"loop_max", "loop_index"} <= step.params.keys():
                items[starts.pop()[0] :] = [Loop(start, items[place + 1 :], step)]
                continue
        items.append(step)
    return items


def _count(value: Ref | Given) -> int | None:
    text = str(value.value).strip() if isinstance(value, Given) else ""
    return max(int(text), 1) if text.removeprefix("-").isdecimal() and len(text) < 10 else None


def add_loop(
    scope: Scope,
    loop: Loop,
    changing: frozenset[str],
    add_steps: Callable[[Scope, list[Step | Loop]], None],
) -> None:
    """`changing` are the variables that the body sets."""
    marker, maximum, counter = loop.start.outputs[:3]
    end, draft = loop.end, scope.draft
    limit = scope.plain(scope.fixed(scope.resolve(loop.start.params["loop_max"])), "int")
    count, numbers = _count(limit), draft.add_spare("rounds", "rounds", {"count": limit})
    scope.order(numbers, False)
    total: Ref | Given = Given(count) if count else Ref(numbers, "count")
    asked = Given(int(limit.value)) if count and isinstance(limit, Given) else Ref(numbers, "asked")
    scope.set({marker: Given(0), maximum: asked, counter: Given(0)})
    tested = [variable_in(end.params[key]) for key in ("loop_index", "loop_max")]
    is_counted = tested == [counter, maximum] and changing.isdisjoint(tested)
    is_counted &= end.outputs[:1] == [counter]

    body = Scope(Draft(), scope, changing | {counter, *end.outputs[:1]})
    add_steps(body, loop.body)
    keys: dict[str, Any] = {}
    done = "" if is_counted else _add_test(body, end)
    ports = {name: free_name(name, ["rounds", *body.assigned]) if name == "rounds" else name
             for name in body.assigned}  # fmt: skip
    carry = {name: ports[name] for name in body.borrowed if name in ports}
    for name, port in ports.items():
        value = body.plain(body.values[name]) if name in carry else body.values[name]
        value = value.image if isinstance(value, Picture) else value
        body.draft.outputs[port] = body.draft.source(name, value)

    wires = dict(body.borrowed)
    if done:
        body.draft.outputs[until := free_name("done", body.draft.outputs)] = Ref.parse(done)
        keys["repeat"] = {"max": Limits().rounds, "until": until}
    elif count and count <= Limits().rounds and counter not in wires:
        keys["repeat"] = {"max": count}
    else:
        body.draft.inputs[counter] = {"type": "int"}
        wires[counter], keys["each"] = Ref(numbers, "numbers"), [counter]
        if body.effect and not carry:
            before = free_name("round_before", {*body.draft.inputs, *body.draft.outputs})
            body.draft.inputs[before] = {"type": "int", "default": -1, "help": _IN_ORDER}
            body.draft.outputs[before], carry = Ref(INPUTS, counter), {before: before}
    name = free_name(f"{draft.name or 'inner'}_round", draft.agents)
    draft.agents[name] = body.draft
    node = draft.add("loop", f"agents.{name}", wires, **keys, carry=carry)
    scope.order(node, bool(body.effect))

    def afterwards(name: str) -> Value:
        inside, ref = body.values[name], Ref(node, ports[name], ("-1",) if "each" in keys else ())
        if isinstance(inside, Given):
            return inside
        return ref if name in carry else like(inside, ref)

    scope.set({name: afterwards(name) for name in ports})
    scope.set(
        {counter: total} if is_counted else {name: afterwards(name) for name in end.outputs[:1]}
    )


_IN_ORDER = "Carrying this makes each round wait for the one before."


def _add_test(body: Scope, end: Step) -> str:
    wires = {
        port: body.plain(body.resolve(end.params[key]))
        for port, key in (("counter", "loop_index"), ("maximum", "loop_max"))
    }
    node = body.draft.add("next_round", "proc", wires, code=_ADVANCE)
    body.set(dict.fromkeys(end.outputs[:1], Ref(node, "result", ("counter",))))
    return f"{node}.result.done"
