"""The state that a whole run shares, and the part that belongs to one address."""

import asyncio
import traceback
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from wireloom.errors import Failure, NodeError, WireloomError
from wireloom.events import Asked, Event, Usage, node_path
from wireloom.pack import Origin
from wireloom.plan import Scope
from wireloom.run.clock import Activity
from wireloom.run.options import Ledger, Options
from wireloom.run.services import LiveServices
from wireloom.settings import mask
from wireloom.store import Cache, Entry

if TYPE_CHECKING:
    from wireloom.run.calls import Calls
    from wireloom.run.context import NodeContext


@dataclass(eq=False)
class Shared:
    """`recorded` holds the steps that need not be done again, and `answers` those to reuse."""

    options: Options
    services: LiveServices
    journal: Ledger
    cache: Cache
    emit: Callable[[Event], None]
    recorded: Mapping[str, Entry]
    answers: Mapping[str, Entry]
    paused: dict[str, "asyncio.Future[Mapping[str, Any]]"]
    asked: dict[str, tuple[Asked, "asyncio.Future[Any]"]]
    scope: Scope
    calls: "Calls"
    origin: Origin
    generating: dict[str, "asyncio.Future[None]"] = field(default_factory=dict)
    objects: dict[object, Any] = field(default_factory=dict)
    passed: list[Failure] = field(default_factory=list)
    usage: Usage = field(default=Usage())
    model_calls: int = 0
    stopping: bool = False


@dataclass(slots=True)
class Frame:
    """What a node inherits from the nodes and items around it.

    `calls` counts the model calls of the innermost item, else of the top-level node. `window` is
    how many items an `each` here may have in flight. Within a call, `alias` pairs its address with
    the place of the called node in the graph. The first of the `clocks` is the whole run's.
    """

    run: Shared
    at: str
    calls: list[int]
    window: int
    clocks: tuple[Activity, ...] = ()
    attempt: int = 0
    cache: bool | None = None
    in_item: bool = False
    depth: int = 0
    alias: tuple[str, str] = ("", "")
    callers: tuple["NodeContext", ...] = ()

    def moved(self, at: str) -> "Frame":
        return Frame(
            self.run,
            at,
            self.calls,
            self.window,
            self.clocks,
            self.attempt,
            self.cache,
            self.in_item,
            self.depth,
            self.alias,
            self.callers,
        )

    def node_path(self) -> str:
        return self.alias[1] + node_path(self.at[len(self.alias[0]) :])

    def deepen(self) -> None:
        self.depth += 1
        self.run.services.limits.check("nesting", self.depth, "agents and calls are nested {} deep")

    def count(self, steps: int = 0, waiting: int = 0) -> None:
        for clock in self.clocks:
            clock.count(steps, waiting)


class Failures(Exception):
    """Carries failures outwards, through items and agents. `outputs` is what a graph still made."""

    def __init__(self, failures: list[Failure], outputs: dict[str, Any] | None = None) -> None:
        self.failures, self.outputs = failures, outputs or {}

    def summary(self, at: str) -> tuple[str, str]:
        """The message and detail to show at an address that contains the failures."""
        first, others = self.failures[0], len(self.failures) - 1
        inner = first.at.removeprefix(at).removeprefix("/")
        message = f"{inner}: {first.message}" if inner else first.message
        return message + (f" (and {others:,} more)" if others else ""), first.detail


def as_failures(error: Exception, at: str) -> Failures:
    if isinstance(error, Failures):
        return error
    message, detail = str(error), error.detail if isinstance(error, NodeError) else ""
    if isinstance(error, OSError) and error.strerror:
        message = f"{error.strerror}: {error.filename}" if error.filename else error.strerror
    elif not isinstance(error, WireloomError):
        # A fault in a pack's code, whose author needs to know where.
        message = f"{type(error).__name__}: {error}"
        detail = "".join(traceback.format_tb(error.__traceback__)[-2:]).rstrip()
    return Failures([Failure(at, mask(message), mask(detail))])
