"""Nodes as values: offering one, and running it for whoever holds its `call`."""

import dataclasses
import re
import time
from collections import ChainMap
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from wireloom.errors import CallFailed, NodeError, suggest
from wireloom.events import Failed, Invoked, Started, Waiting
from wireloom.graph import Node, Ref, check_name
from wireloom.plan import Described
from wireloom.run.control import Controlled, Outputs, Perform, Skipped, tracked
from wireloom.run.frame import Failures, Frame
from wireloom.run.inputs import NOTHING, Results
from wireloom.signature import input_spec
from wireloom.store import Entry
from wireloom.values import SKIPPED, Call, fill_gaps

_SPOKEN = ("prompt", "messages")
_ARGUMENTS = "the caller."
_NUMBER = re.compile(r"\[(?:call )?(\d+)\]")
_IDLE = "ready to be called"


def _as_call(name: str, node: Described, **where: Any) -> Call:
    ports, exposed = node.signature.inputs, node.control.expose
    inputs = {}
    for port in ports.values():
        if port.name in node.missing:
            inputs[port.name] = input_spec(port)
        elif port.name in exposed:
            default = node.literals.get(port.name, port.default)
            inputs[port.name] = input_spec(port._replace(required=False, default=default))
    taken = node.literals.keys() | node.node.wires.keys()
    spoken = [one for one in _SPOKEN if one in inputs or (one in ports and one not in taken)]
    text = str(node.node.keys.get("help") or node.signature.help)
    return Call(name, text, inputs, node.signature.outputs, spoken, **where)


def _wired(node: Node, names: Collection[str]) -> Node:
    return node._replace(wires={**node.wires, **{name: Ref(_ARGUMENTS, name) for name in names}})


def _comes_later(at: str, other: str) -> bool:
    """For a call that ended after `other`. Between items or calls of one node, timing is moot."""
    for index, (mine, theirs) in enumerate(zip(*map(_NUMBER.split, (at, other)), strict=False)):
        if mine != theirs:
            return index % 2 == 0 or int(mine) > int(theirs)
    return True


class Offer:
    """A node of a running graph whose `call` is wired."""

    def __init__(
        self, name: str, node: Described, results: Results, folder: Path, frame: Frame
    ) -> None:
        self.node, self.results, self.folder, self.frame = node, results, folder, frame
        self.call = _as_call(name, node, at=frame.at)
        self.last: tuple[str, Outputs] | None = None
        self.settled, self._active = False, 0
        frame.run.emit(Started(frame.at, time.time(), NOTHING))
        self.count(0)

    def count(self, calls: int) -> None:
        before, self._active = self._active, self._active + calls
        if not self.settled and not (before and self._active):
            self.frame.run.emit(Waiting(self.frame.at, time.time(), "" if self._active else _IDLE))

    def succeeded(self, at: str, outputs: Outputs) -> None:
        if self.last is None or _comes_later(at, self.last[0]):
            self.last = (at, outputs)


class Calls:
    """A run's offers, by their addresses."""

    def __init__(self, perform: Perform) -> None:
        self.offers: dict[str, Offer] = {}
        self._perform = perform

    def make(
        self, frame: Frame, name: str, keys: Mapping[str, Any], bound: Mapping[str, Any]
    ) -> Call:
        check_name(name)
        return _as_call(name, self._describe(frame, keys, bound), keys=keys, bound=bound)

    @staticmethod
    def _describe(frame: Frame, keys: Mapping[str, Any], bound: Collection[str]) -> Described:
        own = {key: value for key, value in keys.items() if key != "type"}
        node = frame.run.scope.describe(_wired(Node(keys["type"], keys=own), bound))
        if node.faults:
            raise NodeError(" ".join(fault.message for fault in node.faults))
        return node

    async def invoke(
        self, frame: Frame, call: Call, arguments: Mapping[str, Any], failed: list[str]
    ) -> dict[str, Any]:
        """`failed` collects the journal keys of failures, which stand while the caller goes on:
        resume must take the same path, or it would redo all that follows."""
        run, key = frame.run, f"{frame.at} refused"
        run.emit(Invoked(frame.at, call.name, call.at))
        entry = run.recorded.get(key)
        if entry is None or entry.state != "refused":
            try:
                outputs = await tracked(frame, arguments, self._run(frame, call, arguments))
                if type(outputs) is Skipped:
                    reason = outputs.failure or (f"it was skipped: {outputs.reason}.", "")
                    raise CallFailed(call.name, *reason)
                return {k: fill_gaps(v) for k, v in outputs.items() if v is not SKIPPED}
            except Failures as error:
                entry = Entry(key, "refused", value=error.summary(frame.at))
            run.journal.add(entry)
            await run.journal.written()
        else:
            run.emit(Started(frame.at, time.time(), arguments))
            run.emit(Failed(frame.at, time.time(), *entry.value))
        failed.append(key)
        raise CallFailed(call.name, *entry.value)

    async def _run(self, frame: Frame, call: Call, arguments: Mapping[str, Any]) -> Outputs:
        _check_arguments(call, arguments)
        frame.deepen()
        given = {_ARGUMENTS: {**call.bound, **arguments}}
        if not call.at:
            node = self._describe(frame, call.keys, given[_ARGUMENTS])
            frame.alias, frame.cache = (frame.at, call.name), None
            return await Controlled(node, given, frame.run.scope.folder, self._perform).run(frame)
        offer = self.offers.get(call.at)
        if offer is None or offer.call != call:
            raise NodeError("it belongs to a run that has ended. Run the node that gave it again.")
        frame.alias, frame.cache = (frame.at, offer.frame.node_path()), offer.frame.cache
        node = dataclasses.replace(offer.node, node=_wired(offer.node.node, arguments))
        results = ChainMap(given, offer.results)  # type: ignore[arg-type]
        offer.count(1)
        try:
            outputs = await Controlled(node, results, offer.folder, self._perform).run(frame)
        finally:
            offer.count(-1)
        if type(outputs) is not Skipped:
            offer.succeeded(frame.at, outputs)
        return outputs


def _check_arguments(call: Call, arguments: Mapping[str, Any]) -> None:
    for name in arguments:
        if name not in call.inputs and name not in call.spoken:
            hint = suggest(name, call.inputs, "It takes") or " It takes none."
            raise NodeError(f"a caller cannot give it '{name}'.{hint}")
    for name, spec in call.inputs.items():
        if "default" not in spec and name not in arguments:
            raise NodeError(f"it needs the argument '{name}' ({spec['type']}).")
