"""Running a graph: each node starts the moment that its own parents are done."""

import asyncio
import functools
import time
from collections import deque
from collections.abc import Awaitable, Collection, Mapping
from pathlib import Path
from typing import Any

from wireloom.errors import Failure, NodeError
from wireloom.events import Ended, Failed, Finished, Paused, Started, Status
from wireloom.graph import CALL_PORT, INPUTS, refs_of
from wireloom.graph.control import NO_CONTROL
from wireloom.pack import NodeType
from wireloom.plan import Described, Plan, Planned
from wireloom.run.calls import Offer
from wireloom.run.context import NodeContext
from wireloom.run.control import Controlled, Outputs, Skipped, skipped_input, tracked
from wireloom.run.frame import Failures, Frame, as_failures
from wireloom.run.inputs import NOTHING, any_skipped, bind, collect, look_up
from wireloom.run.steps import RunningStep
from wireloom.values import SKIPPED, from_literal, holds_call


def _as_outputs(node: Described, kind: NodeType, value: Any) -> Outputs:
    if value is SKIPPED:
        return Skipped(node, "it had nothing to give")
    if kind.output:
        return {kind.output: value}
    if not isinstance(value, dict):
        raise NodeError(f"it returned {type(value).__name__}, not a dict of its outputs.")
    return {name: value.get(name, SKIPPED) for name in kind.signature.outputs}


async def _one_step(kind: NodeType, context: NodeContext, arguments: dict[str, Any]) -> Any:
    call = functools.partial(kind.function, *[context] * kind.takes_context, **arguments)

    async def work(step: RunningStep) -> Any:
        if kind.effect:
            await step.begin_effect()
        return await (call() if kind.is_async else context.thread(call))

    return await context.step(arguments, work)


async def perform(
    node: Described, frame: Frame, arguments: dict[str, Any], folder: Path
) -> Outputs:
    """Call the node once, with no settings."""
    if frame.run.options.breakpoints and frame.node_path() in frame.run.options.breakpoints:
        arguments = await _pause(node, frame, arguments, folder)
    if node.agent:
        frame.deepen()
        outputs = await GraphRun(node.agent, arguments, frame).run()
        if outputs and all(value is SKIPPED for value in outputs.values()):
            return Skipped(node, "all its outputs were skipped")
        return outputs
    kind = node.type
    assert kind
    if kind.pure:
        return _as_outputs(node, kind, kind.function(**arguments))
    context = NodeContext(frame, node.node, folder)
    if kind.is_async and kind.takes_context:
        try:
            return _as_outputs(node, kind, await kind.function(context, **arguments))
        except Exception:
            context.failed()
            raise
    return _as_outputs(node, kind, await _one_step(kind, context, arguments))


async def _pause(
    node: Described, frame: Frame, arguments: dict[str, Any], folder: Path
) -> dict[str, Any]:
    run = frame.run
    run.paused[frame.at] = asyncio.get_running_loop().create_future()
    run.emit(Paused(frame.at, time.time(), arguments))
    frame.count(steps=1, waiting=1)
    try:
        changes = await run.paused[frame.at]
    finally:
        del run.paused[frame.at]
        frame.count(steps=-1, waiting=-1)
    ports = node.ports.inputs
    typed = {name: from_literal(value, ports[name].type, folder) for name, value in changes.items()}
    arguments = {**arguments, **bind(node, NOTHING, folder, typed)}
    run.emit(Started(frame.at, time.time(), arguments))
    return arguments


def _pending_within(plan: Plan, only: Collection[str], given: Collection[str]) -> dict[str, int]:
    pending: dict[str, int] = {}
    for place, node in plan.places.items():
        parents = sum(parent in pending for parent in node.parents)
        if node.name in only and (place == node.name or parents == len(node.parents)):
            pending[place] = 0 if place in given else parents
    return pending


class GraphRun:
    """`only` limits it to some nodes, and `given` has outputs to take instead of running a node."""

    def __init__(
        self,
        plan: Plan,
        inputs: Mapping[str, Any],
        frame: Frame,
        only: Collection[str] | None = None,
        given: Mapping[str, Outputs] = NOTHING,
    ) -> None:
        self._plan, self._frame, self._folder, self._emit = plan, frame, plan.folder, frame.run.emit
        self._prefix = f"{frame.at}/" if frame.at else ""
        self._results: dict[str, Outputs] = {INPUTS: {**plan.defaults, **inputs}}
        self._given, self._may_inline = given, not frame.run.options.breakpoints
        self._failures: list[Failure] = []
        self._offers: dict[str, Offer] = {}
        self._pending = (
            {place: len(node.parents) for place, node in plan.places.items()}
            if only is None and not given
            else _pending_within(plan, plan.nodes if only is None else only, given)
        )

    async def run(self) -> dict[str, Any]:
        """Raises `Failures` once every branch that could finish has."""
        places = self._plan.places
        async with asyncio.TaskGroup() as self._tasks:
            await self._drive(
                deque(places[place] for place, left in self._pending.items() if not left)
            )
        outputs = self._outputs()
        # An offer keeps its graph's results alive, so it outlives the graph only if handed out.
        if self._offers and not holds_call(outputs):
            for offer in self._offers.values():
                del self._frame.run.calls.offers[offer.frame.at]
        if self._failures:
            raise Failures(self._failures, outputs)
        return outputs

    def _outputs(self) -> dict[str, Any]:
        outputs = {}
        for name, source in self._plan.graph.outputs.items():
            if source is not None and all(
                ref.port in self._results.get(ref.node, NOTHING) for ref in refs_of(source)
            ):
                try:
                    outputs[name] = look_up(source, self._results)
                except Exception as error:
                    self._failures.append(Failure(self._frame.at, f"output '{name}': {error}"))
        return outputs

    async def _drive(self, ready: deque[Planned], node: Planned | None = None) -> None:
        """Follow one branch. Instant nodes run in line, and only a fork costs a new task."""
        while True:
            while ready:
                other = ready.popleft()
                described = other.described
                if other.place in self._given:
                    self._take_given(other, ready)
                elif other.called:
                    (self._settle if other.place == other.name else self._offer)(other, ready)
                elif (
                    described.type
                    and described.type.pure
                    and described.control is NO_CONTROL
                    and self._may_inline
                ):
                    self._run_inline(other, described.type, ready)
                elif node is None:
                    node = other
                else:
                    self._tasks.create_task(self._drive(deque(), other))
            if node is None:
                return
            try:
                self._finish(node, await self._start(node), ready)
            except Failures as error:
                self._fail(node, error)
            node = None

    def _start(self, node: Planned) -> Awaitable[Outputs]:
        frame = self._frame.moved(self._prefix + node.name)
        if not self._prefix:
            frame.calls = [0]
        controlled = Controlled(node.described, self._results, self._folder, perform)
        return tracked(frame, controlled.given, controlled.run(frame))

    def _run_inline(self, node: Planned, kind: NodeType, ready: deque[Planned]) -> None:
        described, at = node.described, self._prefix + node.name
        given, errors = collect(described, self._results)
        try:
            outputs: Outputs
            if any_skipped(given):
                outputs = skipped_input(described, given)
            else:
                for error in errors.values():
                    raise error
                value = kind.function(**bind(described, given, self._folder))
                outputs = _as_outputs(described, kind, value)
        except Exception as error:
            failures = as_failures(error, at)
            self._emit(Started(at, time.time(), given))
            self._emit(Failed(at, time.time(), *failures.summary(at)))
            self._fail(node, failures)
            return
        self._report(at, outputs, given)
        self._finish(node, outputs, ready)

    def _report(self, at: str, outputs: Outputs, inputs: Mapping[str, Any] | None = None) -> None:
        if type(outputs) is Skipped:
            self._emit(Ended(at, time.time(), Status.SKIPPED, outputs.reason))
        else:
            self._emit(Finished(at, time.time(), outputs, inputs))

    def _offer(self, node: Planned, ready: deque[Planned]) -> None:
        frame, described = self._frame.moved(self._prefix + node.name), node.described
        try:
            skipped = Controlled(described, self._results, self._folder, perform).ruled_out()
        except Exception as error:
            failures = as_failures(error, frame.at)
            self._emit(Failed(frame.at, time.time(), *failures.summary(frame.at)))
            self._fail(node, failures)
            return
        if skipped is None:
            offer = Offer(node.name, described, self._results, self._folder, frame)
            self._offers[node.name] = frame.run.calls.offers[frame.at] = offer
        else:
            self._report(frame.at, skipped)
        self._finish(node, {CALL_PORT: offer.call if skipped is None else SKIPPED}, ready)

    def _settle(self, node: Planned, ready: deque[Planned]) -> None:
        """All that could call the node are done, so its last call gives its outputs."""
        outputs: Outputs = Skipped(node.described, "no call of it succeeded")
        if offer := self._offers.get(node.name):
            offer.settled, outputs = True, offer.last[1] if offer.last else outputs
            self._report(offer.frame.at, outputs)
        self._finish(node, outputs, ready)

    def _take_given(self, node: Planned, ready: deque[Planned]) -> None:
        outputs = {**Skipped(node.described, ""), **self._given[node.name]}
        self._emit(Finished(node.name, time.time(), outputs))
        self._finish(node, outputs, ready)

    def _finish(self, node: Planned, outputs: Outputs, ready: deque[Planned]) -> None:
        if node.called:
            outputs = {**self._results.get(node.name, NOTHING), **outputs}
        self._results[node.name], pending = outputs, self._pending
        for child in node.children:
            if left := pending.get(child.place):
                pending[child.place] = left - 1
                if left == 1:
                    ready.append(child)

    def _fail(self, node: Planned, error: Failures) -> None:
        self._failures += error.failures
        blocked, reason = list(node.children), f"'{node.name}' failed"
        while blocked:
            child = blocked.pop()
            if self._pending.pop(child.place, 0):
                blocked += child.children
                if child.place == child.name != node.name:
                    at = self._prefix + child.name
                    self._emit(Ended(at, time.time(), Status.BLOCKED, reason))
