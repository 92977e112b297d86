"""Errors that are shown to the user as they stand, never as a traceback."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

SHOWN_FAILURES = 5


class WireloomError(Exception):
    """Something the user can put right. The message says what happened and what to do."""


class NodeError(WireloomError):
    """A node could not do its work. The engine adds the node's name."""

    def __init__(self, message: str, detail: str = "") -> None:
        super().__init__(message)
        self.detail = detail


class CallFailed(NodeError):
    """A call got the wrong arguments, failed or was skipped. `reason` is without its name."""

    def __init__(self, name: str, reason: str, detail: str = "") -> None:
        super().__init__(f"calling '{name}': {reason}", detail)
        self.name, self.reason = name, reason


class CodeError(WireloomError):
    """A node's source code is at fault, on the given line of that code."""

    def __init__(self, message: str, line: int = 1) -> None:
        super().__init__(message)
        self.line = line


class InputError(WireloomError):
    """The inputs given to a run do not fit the graph."""


class Fault(NamedTuple):
    """One thing wrong with a graph. `path` is the chain of keys that leads to it in the file."""

    message: str
    path: tuple[str | int, ...] = ()
    file: str = ""
    line: int = 0
    code_line: int = 0

    @property
    def node(self) -> str:
        """The node at fault, as `agents.NAME/NODE` if it is in an embedded agent."""
        path, prefix = self.path, ""
        while len(path) > 2 and path[0] == "agents":
            path, prefix = path[2:], f"{prefix}agents.{path[1]}/"
        return f"{prefix}{path[1]}" if len(path) > 1 and path[0] == "nodes" else ""

    def __str__(self) -> str:
        place = f"{self.file}:{self.line}" if self.file and self.line else self.file
        node = self.node and f"node '{self.node}'"
        return ": ".join(part for part in (place, node, self.message) if part)


class GraphError(WireloomError):
    """A graph cannot be opened or run. It lists every fault."""

    def __init__(self, faults: Iterable[Fault]) -> None:
        self.faults = list(faults)
        super().__init__("\n".join(map(str, self.faults)))


class Failure(NamedTuple):
    """A node that failed, by its address in the run."""

    at: str
    message: str
    detail: str = ""

    def __str__(self) -> str:
        return f"node '{self.at}': {self.message}" if self.at else self.message


class RunFailed(WireloomError):
    """A run ended with failures. `outputs` has what the other branches made."""

    def __init__(self, failures: Sequence[Failure], outputs: dict[str, Any], run: int) -> None:
        self.failures, self.outputs, self.run = list(failures), outputs, run
        super().__init__(list_failures(failures))


class RunStopped(WireloomError):
    """A run was stopped before its end."""


def list_failures(failures: Sequence[Failure]) -> str:
    """One entry per distinct message, so that 2,000 items with one cause take one line."""
    alike: dict[str, list[Failure]] = {}
    for failure in failures:
        alike.setdefault(failure.message, []).append(failure)
    lines = []
    for first, *others in list(alike.values())[:SHOWN_FAILURES]:
        lines.append(f"{first}" + (f" (and {len(others):,} more like it)" if others else ""))
        lines += [f"    {line}" for line in first.detail.splitlines()]
    if len(alike) > SHOWN_FAILURES:
        lines.append(f"… and {len(alike) - SHOWN_FAILURES:,} other failures")
    return "\n".join(lines)


def suggest(name: object, known: Iterable[str], listing: str = "", closeness: float = 0.6) -> str:
    """A sentence to end a message with: the nearest known name, else all after `listing`."""
    import difflib

    names = {option.casefold(): option for option in known}
    near = difflib.get_close_matches(str(name).casefold(), names, n=1, cutoff=closeness)
    if near:
        return f" Did you mean '{names[near[0]]}'?"
    if listing and 0 < len(names) <= 20:
        return f" {listing} {', '.join(names.values())}."
    return ""


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
