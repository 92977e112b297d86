"""One node under its settings, from the outermost (`each`) to the innermost (`timeout`)."""

import asyncio
import itertools
import math
import time
from collections.abc import Awaitable, Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

from wireloom.errors import Failure, NodeError, counted
from wireloom.events import Ended, Failed, Finished, Log, Spread, Started, Status, Text
from wireloom.graph import Condition, Ref
from wireloom.plan import Described
from wireloom.run.clock import Clock
from wireloom.run.frame import Failures, Frame, as_failures
from wireloom.run.inputs import NOTHING, Results, any_skipped, bind, collect, look_up
from wireloom.run.steps import ask, waiting
from wireloom.store import Entry
from wireloom.values import SKIPPED, Table, describe, fits, gather, to_text, unspell

FIRST_BACK_OFF, LONGEST_BACK_OFF = 0.25, 30.0
_LEAST_WINDOW = 4

Outputs = Mapping[str, Any]
Perform = Callable[[Described, Frame, dict[str, Any], Path], Awaitable[Outputs]]


class Skipped(dict[str, Any]):
    """The outputs of what did not run. `failure` is set if `on_error` skipped it."""

    def __init__(
        self, node: Described, reason: str, failure: tuple[str, str] | None = None
    ) -> None:
        super().__init__(dict.fromkeys(node.signature.outputs, SKIPPED))
        self.reason, self.failure = reason, failure
        if failure:
            self["error"] = failure[0]


def skipped_input(node: Described, given: Mapping[str, Any]) -> Skipped:
    name = next(name for name, value in given.items() if value is SKIPPED)
    return Skipped(node, f"its input '{name}' was skipped")


async def tracked(frame: Frame, inputs: Mapping[str, Any], work: Awaitable[Outputs]) -> Outputs:
    """Report the start and the end of the work at this address. It fails only with `Failures`."""
    emit, at = frame.run.emit, frame.at
    emit(Started(at, time.time(), inputs))
    try:
        outputs = await work
    except Exception as error:
        failures = as_failures(error, at)
        emit(Failed(at, time.time(), *failures.summary(at)))
        raise failures from None
    except asyncio.CancelledError:
        emit(Ended(at, time.time(), Status.STOPPED))
        raise
    if type(outputs) is not Skipped:
        emit(Finished(at, time.time(), outputs))
    elif outputs.failure:
        emit(Failed(at, time.time(), *outputs.failure, passed=True))
    else:
        emit(Ended(at, time.time(), Status.SKIPPED, outputs.reason))
    return outputs


def _as_list(value: Any) -> list[Any] | None:
    if isinstance(value, Table):
        return value.records()
    return value if isinstance(value, list) else None


def _holds(key: str, condition: Condition, value: Any) -> bool:
    if not condition.compares:
        if type(value) is not bool:
            raise NodeError(
                f"'{key}' needs true or false, but {condition.ref} is {describe(value)}. "
                f"To compare it, write `{key}: {{{condition.ref}: VALUE}}`."
            )
        return value
    if isinstance(value, str) and condition.expected is not None:
        return value == to_text(condition.expected)
    expected = unspell(condition.expected)
    return bool(value == expected) and (type(value) is bool) == (type(expected) is bool)


class Controlled:
    """`perform` makes the bare call, to a function or an agent."""

    def __init__(self, node: Described, results: Results, folder: Path, perform: Perform) -> None:
        self.node, self.control, self.results = node, node.control, results
        self.folder, self.perform = folder, perform
        self.given, self.errors = collect(node, results)

    async def run(self, frame: Frame) -> Outputs:
        control = self.control
        if control.bypass:
            return self._bypass()
        if control.cache is not None:
            frame.cache = control.cache
        if control.spread:
            return await self._spread(frame, self._conditions())
        return await self._item(frame, self.given, self._conditions(), NOTHING)

    def _conditions(self) -> list[Any]:
        return [look_up(condition.ref, self.results) for condition in self.control.conditions]

    def ruled_out(self) -> Skipped | None:
        """Why no call could run it, if that is known before any is made."""
        if self.control.bypass:
            return Skipped(self.node, "it is bypassed")
        return None if self.control.spread else self._skip(self.given, self._conditions())

    def _bypass(self) -> Outputs:
        """Each output is the first wired input that fits it, preferring one of its own type."""
        outputs = dict(Skipped(self.node, ""))
        inputs = self.node.signature.inputs
        wired = [name for name in self.node.node.wires if name in self.given]
        for port in list(self.node.signature.outputs.values())[:1]:
            exact = [name for name in wired if inputs[name].type == port.type]
            if name := next(
                iter(exact or [n for n in wired if fits(inputs[n].type, port.type)]), ""
            ):
                return {**outputs, port.name: self.given[name]}
        return Skipped(self.node, "it is bypassed")

    def _lists(self) -> list[list[Any]]:
        key, lists = "each" if self.control.each else "grid", []
        for name in self.control.spread:
            if name in self.errors:
                raise self.errors[name]
            items = _as_list(self.given[name])
            if items is None:
                raise NodeError(
                    f"'{key}' needs a list in '{name}', not {describe(self.given[name])}."
                )
            lists.append(items)
        if self.control.each and len({len(items) for items in lists}) > 1:
            sizes = ", ".join(
                f"'{n}' has {len(i):,}" for n, i in zip(self.control.each, lists, strict=True)
            )
            raise NodeError(
                f"'each' needs lists of one length, but {sizes}. For every combination, use 'grid'."
            )
        return lists

    def _conditions_by_item(self, conditions: list[Any], total: int) -> Iterator[list[Any]]:
        for condition, value in zip(self.control.conditions, conditions, strict=True):
            if isinstance(value, list) and len(value) != total:
                raise NodeError(
                    f"the condition {condition.ref} has {counted(len(value), 'value')} "
                    f"for {counted(total, 'item')}."
                )
        return (
            [value[index] if isinstance(value, list) else value for value in conditions]
            for index in range(total)
        )

    async def _spread(self, frame: Frame, conditions: list[Any]) -> Outputs:
        control, run = self.control, frame.run
        needed = {name: self.given.get(name) for name in control.spread}
        if any_skipped(needed if self.node.agent else self.given):
            return skipped_input(self.node, self.given)
        if any(value is SKIPPED for value in conditions):
            return Skipped(self.node, "its condition was skipped")
        lists = self._lists()
        total = len(lists[0]) if control.each else math.prod(map(len, lists))
        by_item = self._conditions_by_item(conditions, total)
        if run.options.sample and not frame.in_item:
            total = min(total, run.options.sample)
        run.services.limits.check("items", total, "it has {} items")
        run.emit(Spread(frame.at, total))
        combinations = zip(*lists, strict=True) if control.each else itertools.product(*lists)
        columns = {name: [SKIPPED] * total for name in self.node.signature.outputs}
        failures: dict[int, list[Failure]] = {}
        window = max(_LEAST_WINDOW, frame.window // max(total, 1))
        chained = bool(control.carry and not control.repeat)
        carried: dict[str, Any] = {}
        room = asyncio.Semaphore(1 if chained else frame.window)

        async def one(index: int, item: dict[str, Any], conditions: list[Any]) -> None:
            inner = frame.moved(f"{frame.at}[{index}]")
            inner.calls, inner.window, inner.in_item = [0], window, True
            try:
                work = self._item(inner, {**self.given, **item}, conditions, carried)
                outputs = await tracked(inner, {**item, **carried}, work)
                for name, column in columns.items():
                    column[index] = outputs[name]
                if chained:
                    carried.update(self._carried(outputs))
            except Exception as error:
                failures[index] = as_failures(error, inner.at).failures
            finally:
                room.release()

        async with asyncio.TaskGroup() as group:
            for index, values, conditions in zip(range(total), combinations, by_item, strict=False):
                await room.acquire()
                if chained and failures:
                    break
                group.create_task(
                    one(index, dict(zip(control.spread, values, strict=True)), conditions)
                )
        if failures:
            raise Failures([failure for index in sorted(failures) for failure in failures[index]])
        return {name: gather(column) for name, column in columns.items()}

    def _carried(self, outputs: Outputs) -> dict[str, Any]:
        """What a skipped item or output would have carried stays as it was."""
        values = {name: _own(outputs, output) for name, output in self.control.carry.items()}
        return {name: value for name, value in values.items() if value is not SKIPPED}

    def _reason_to_skip(self, conditions: list[Any]) -> str:
        for index, (condition, value) in enumerate(
            zip(self.control.conditions, conditions, strict=True)
        ):
            key = "when" if index < len(self.control.when) else "unless"
            if value is SKIPPED:
                return "its condition was skipped"
            if _holds(key, condition, value) != (key == "when"):
                return f"'{key}' ruled it out: {condition.ref} is {describe(value)}"
        return ""

    def _skip(self, given: Mapping[str, Any], conditions: list[Any]) -> Skipped | None:
        if not self.node.agent and any_skipped(given):
            return skipped_input(self.node, given)
        if conditions and (reason := self._reason_to_skip(conditions)):
            return Skipped(self.node, reason)
        return None

    async def _approved(self, frame: Frame, given: Mapping[str, Any], carried: Outputs) -> bool:
        self._raise_errors()
        arguments = bind(self.node, given, self.folder, carried)
        shown = [f"\n{name}: {to_text(value)}" for name, value in arguments.items()]
        prompt = f"Run '{frame.node_path().rpartition('/')[2]}'?{''.join(shown)}"
        return bool(await ask(frame, f"{frame.at} approval", prompt, None, {"type": "boolean"}))

    def _raise_errors(self) -> None:
        for error in self.errors.values():
            raise error

    async def _item(
        self, frame: Frame, given: Mapping[str, Any], conditions: list[Any], carried: Outputs
    ) -> Outputs:
        if (skipped := self._skip(given, conditions)) is not None:
            return skipped
        if self.control.approve and not await self._approved(frame, given, carried):
            return Skipped(self.node, "a person declined it")
        if self.control.on_error != "skip":
            return await self._rounds(frame, given, carried)
        run, key = frame.run, f"{frame.at} passed"
        entry = run.recorded.get(key)
        if entry is None or entry.state != "passed":
            try:
                outputs = await self._rounds(frame, given, carried)
                return outputs if type(outputs) is Skipped else {**outputs, "error": SKIPPED}
            except Exception as error:
                entry = Entry(key, "passed", value=as_failures(error, frame.at).summary(frame.at))
            # Resume must take the same path, or it would redo all that follows.
            run.journal.add(entry)
            await run.journal.written()
        message, detail = entry.value
        run.passed.append(Failure(frame.at, message, detail))
        return Skipped(self.node, "", (message, detail))

    def _rounds(
        self, frame: Frame, given: Mapping[str, Any], carried: Outputs
    ) -> Awaitable[Outputs]:
        self._raise_errors()
        if self.control.repeat:
            return self._repeat(frame, given)
        if self.control.retry or self.control.timeout:
            return self._tries(frame, given, carried)
        arguments = bind(self.node, given, self.folder, carried)
        return self.perform(self.node, frame, arguments, self.folder)

    async def _repeat(self, frame: Frame, given: Mapping[str, Any]) -> Outputs:
        assert self.control.repeat
        most, until, or_last = self.control.repeat
        carried: dict[str, Any] = {}
        for number in range(1, most + 1):
            inner = frame.moved(f"{frame.at}[round {number}]")
            outputs = await tracked(inner, carried, self._tries(inner, given, carried))
            if type(outputs) is Skipped:
                return outputs
            finished = _own(outputs, until) if until else number == most
            if type(finished) is not bool and finished is not SKIPPED:
                raise NodeError(
                    f"'until' needs true or false, but '{until}' is {describe(finished)}."
                )
            if finished is True or (number == most and or_last):
                return {**outputs, "rounds": number}
            carried = {**carried, **self._carried(outputs)}
            await asyncio.sleep(0)
        raise NodeError(
            f"'{until}' was still not true after {counted(most, 'round')}. "
            "Raise `max`, or set `or_last: true` to take the last round's result."
        )

    async def _tries(self, frame: Frame, given: Mapping[str, Any], carried: Outputs) -> Outputs:
        arguments = bind(self.node, given, self.folder, carried)
        retries, run = self.control.retry, frame.run
        for attempt in range(retries + 1):
            inner = frame.moved(f"{frame.at}[try {attempt + 1}]" if attempt else frame.at)
            inner.attempt = frame.attempt * (retries + 1) + attempt
            key = f"{inner.at} retried"
            if attempt < retries and (entry := run.recorded.get(key)) and entry.state == "retried":
                continue
            try:
                work = self._timed(inner, arguments)
                return await (tracked(inner, NOTHING, work) if attempt else work)
            except Exception as error:
                if attempt == retries:
                    raise
                message = as_failures(error, inner.at).summary(inner.at)[0]
            run.journal.add(Entry(key, "retried"))
            run.emit(Text(frame.at, None))
            run.emit(Log(frame.at, f"Try {attempt + 1} of {retries + 1} failed: {message}\n"))
            with waiting(frame, f"about to try again, after: {message}", in_step=False):
                await asyncio.sleep(min(FIRST_BACK_OFF * 2 ** min(attempt, 10), LONGEST_BACK_OFF))
        raise AssertionError("the last try returns or raises")

    async def _timed(self, frame: Frame, arguments: dict[str, Any]) -> Outputs:
        seconds = self.control.timeout
        if seconds is None:
            return await self.perform(self.node, frame, arguments, self.folder)
        timeout = asyncio.timeout(None)
        try:
            async with timeout:
                frame.clocks += (Clock(timeout, seconds),)
                return await self.perform(self.node, frame, arguments, self.folder)
        except TimeoutError:
            if timeout.expired():
                raise NodeError(f"it ran past its timeout of {seconds:g} s.") from None
            raise


def _own(outputs: Outputs, spelling: str) -> Any:
    return look_up(Ref.parse(f"output.{spelling}"), {"output": outputs})
