"""How a run is to go, and how it went."""

from collections.abc import Awaitable, Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol

from wireloom.errors import Failure, RunFailed, RunStopped
from wireloom.events import Asked, Event, Status, Usage
from wireloom.store import Entry

Tape = Callable[[str, Any, Callable[[], Awaitable[Any]]], Awaitable[Any]]
"""Stands before each model step and question: it gets the address, the request and the work."""


class Ledger(Protocol):
    """What a run needs of a `Journal`."""

    run: int

    def add(self, entry: Entry) -> Any: ...
    def written(self, alone: bool = False) -> Awaitable[None]: ...
    def record(self, event: Event) -> None: ...
    def close(self, status: str, usage: Usage) -> None: ...


@dataclass(frozen=True)
class Options:
    """
    out: where files are written.
    targets: run only these nodes and what they need.
    given: outputs to use for these nodes instead of running them.
    sample: run only so many items of each outermost `each` or `grid`.
    breakpoints: pause before these nodes, named as by `events.node_path`.
    fresh: take nothing from the cache.
    reuse: earlier runs, oldest first, whose answer stands where a node's request is unchanged.
    replay: an earlier run whose every unchanged step stands, except its failures and all that is
        within the addresses in `redo`.
    supersede: this run takes the place of `replay`, which then no longer counts as unfinished.
    resume: an earlier run to go on with, in place. `history.resumable` gives such options.
    sandboxed: run procs in the sandbox.
    from_files: the inputs whose value is a file's content, which no shared picture may carry.
    tape: for recording model calls, or playing them back.
    ledger: keeps the run's steps in place of history. `recorded` are those it has already.
    """

    out: Path = Path("outputs")
    targets: Collection[str] = ()
    given: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    sample: int | None = None
    breakpoints: Collection[str] = ()
    fresh: bool = False
    reuse: Sequence[int] = ()
    replay: int | None = None
    redo: Collection[str] = ()
    supersede: bool = False
    resume: int | None = None
    sandboxed: bool = False
    from_files: Collection[str] = ()
    tape: Tape | None = None
    ledger: Ledger | None = None
    recorded: Mapping[str, Entry] = field(default_factory=dict)


@dataclass(frozen=True)
class Outcome:
    """`status` is done, failed or stopped. `passed` are the failures that `on_error` let pass.

    A skipped output is None, and one that a failure kept from being made is missing. `run` is the
    id in the journal, or 0 if the run could not begin. A stopped run with `questions` is parked.
    """

    run: int
    status: Status
    outputs: dict[str, Any] = field(default_factory=dict)
    failures: Sequence[Failure] = ()
    passed: Sequence[Failure] = ()
    usage: Usage = field(default=Usage())
    questions: Sequence[Asked] = ()

    def result(self) -> dict[str, Any]:
        if self.status is Status.FAILED:
            raise RunFailed(self.failures, self.outputs, self.run)
        if self.questions:
            first = self.questions[0]
            raise RunStopped(
                f"Run {self.run} is parked, because '{first.at}' asks: {first.prompt}\n"
                f"`wireloom resume {self.run}` asks again, and goes on."
            )
        if self.status is Status.STOPPED:
            raise RunStopped(f"Run {self.run} was stopped.")
        return self.outputs
