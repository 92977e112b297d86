"""A run's progress on standard error: a live view in a terminal, plain lines anywhere else."""

import concurrent.futures
import re
import sys
import time
from collections import deque
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from wireloom.events import (
    ACTIVE,
    Called,
    Ended,
    Event,
    Failed,
    Finished,
    Log,
    NodeState,
    RunState,
    Status,
)
from wireloom.plan import Plan

if TYPE_CHECKING:
    from wireloom.cli.asking import Asker

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_FRAME_SECONDS = 0.1
_PLAIN_SECONDS = 10
MARKS = {
    Status.PENDING: ("·", "dim"),
    Status.WAITING: ("◌", "yellow"),
    Status.RUNNING: ("●", "cyan"),
    Status.PAUSED: ("‖", "yellow"),
    Status.DONE: ("✓", "green"),
    Status.SKIPPED: ("↷", "dim"),
    Status.FAILED: ("✗", "red"),
    Status.BLOCKED: ("-", "dim"),
    Status.STOPPED: ("■", "yellow"),
}


def printable(text: str) -> str:
    """Without control characters, by which a model's text could drive the terminal."""
    return _CONTROL.sub("", text)


def summary(state: NodeState, labels: dict[str, None] | None = None) -> str:
    """A node's state in a few words."""
    parts, live = [str(state.status)], state.live or state
    if state.status is Status.WAITING or (
        state.status in (Status.SKIPPED, Status.BLOCKED) and state.message
    ):
        parts = [f"{state.status}: {state.message}"]
    elif state.status is Status.DONE:
        parts = [f"done in {state.seconds:.1f} s" if state.seconds >= 0.05 else "done"]
    elif state.status is Status.RUNNING:
        parts = [f"running for {time.time() - state.started:.0f} s"]
    if state.items is not None:
        parts.append(f"{state.items_ended:,} of {state.items:,} items")
        parts += [f"{state.items_failed:,} failed"] if state.items_failed else []
    if live.progress and state.status in ACTIVE:
        parts.append(
            f"{live.progress.label} {live.progress.done / live.progress.total:.0%}".strip()
        )
    if state.usage.output_tokens:
        parts.append(f"{state.usage.output_tokens:,} tokens")
    if state.reused:
        parts.append(
            "reused" if state.reused == 1 and not state.usage.calls else f"{state.reused:,} reused"
        )
    return printable(", ".join([*parts, *list(labels or ())[:3]]))


class Watcher:
    """`hear` is called on the engine's thread, and all else on the main one."""

    def __init__(self, plan: Plan, quiet: bool) -> None:
        self.state, self.names = RunState(keep_inner=False), list(plan.nodes)
        self.labels: dict[str, dict[str, None]] = {}
        self._quiet = quiet
        self._inbox: deque[Event] = deque()
        self._partial_logs: dict[str, str] = {}

    def hear(self, event: Event) -> None:
        if not self._quiet:
            self._inbox.append(event)

    def drain(self) -> tuple[list[str], list[NodeState]]:
        """The lines that nodes have logged since the last time, and the top nodes that ended."""
        lines, ended = [], []
        for _ in range(len(self._inbox)):
            event = self._inbox.popleft()
            state = self.state.apply(event)
            if type(event) is Log:
                text = self._partial_logs.pop(event.at, "") + event.text
                *whole, rest = text.split("\n")
                lines += [f"{event.at} | {line}" for line in whole]
                self._partial_logs |= {event.at: rest} if rest else {}
            elif type(event) is Called and event.usage.calls + event.reused:
                self.labels.setdefault(re.split(r"[/\[]", event.at)[0], {})[event.label] = None
            elif type(event) in (Finished, Failed, Ended):
                if event.at in self._partial_logs:
                    lines.append(f"{event.at} | {self._partial_logs.pop(event.at)}")
                if state.parent is self.state.run:
                    ended.append(state)
        return [printable(line) for line in lines], ended

    def follow(self, future: "concurrent.futures.Future[Any]", asker: "Asker") -> None:
        def needs_terminal() -> bool:
            return bool(concurrent.futures.wait([future], _FRAME_SECONDS).done) or asker.pending()

        while True:
            # A run that ends at once is not worth importing the live view for.
            if sys.stderr.isatty() and not self._quiet and not needs_terminal():
                from wireloom.cli.live import show_live

                ended = show_live(self, needs_terminal, future.done)
            else:
                ended = self._show_plainly(needs_terminal, future.done)
            if ended:
                return
            asker.ask()

    def _show_plainly(self, over: Callable[[], bool], ended: Callable[[], bool]) -> bool:
        """Show the run until `over`. Returns whether its end was shown."""
        reported, done, last = time.monotonic(), False, False
        while not done:
            done, last = over(), ended()
            lines, shown = self.drain()
            if time.monotonic() - reported > _PLAIN_SECONDS:
                reported = time.monotonic()
                shown += [
                    one
                    for one in self.state.run.children.values()
                    if one.status is Status.RUNNING or (one.status in ACTIVE and one.live)
                ]
            lines += [
                f"{MARKS[one.status][0]} {one.at}: {summary(one, self.labels.get(one.at))}"
                for one in shown
            ]
            if lines:
                print("\n".join(lines), file=sys.stderr)
        return last
