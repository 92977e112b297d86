"""The live view of a run in a terminal."""

from collections.abc import Callable

from rich.console import Console, Group, RenderableType
from rich.live import Live
from rich.padding import Padding
from rich.progress_bar import ProgressBar
from rich.text import Text

from wireloom.cli.progress import MARKS, Watcher, printable, summary
from wireloom.events import ACTIVE, NodeState, Status

_STREAM_LINES = 6
_INDENT = (0, 0, 0, 4)


def _below(state: NodeState, console: Console, lines: int) -> list[RenderableType]:
    live, width = state.live or state, max(console.width - 4, 10)
    shown: list[RenderableType] = []
    if live.progress:
        shown.append(ProgressBar(live.progress.total, live.progress.done, width=min(width, 50)))
    elif state.items:
        shown.append(ProgressBar(state.items, state.items_ended, width=min(width, 50)))
    if lines and (streamed := live.text or live.thinking):
        tail = Text(
            printable(streamed[-width * lines * 2 :]).strip(), style="" if live.text else "dim"
        )
        shown.append(Text("\n").join(list(tail.wrap(console, width))[-lines:]))
    return [Padding(part, _INDENT) for part in shown]


def _view(watcher: Watcher, console: Console) -> Group:
    states = [watcher.state.states.get(name) or NodeState(name) for name in watcher.names]
    room, hidden = max(console.height // 2, 4), 0
    if len(states) > room:
        urgent = (Status.FAILED, Status.RUNNING, Status.WAITING)
        kept = [one for status in urgent for one in states if one.status is status][:room]
        hidden, states = len(states) - len(kept), kept
    running = sum(one.status is Status.RUNNING for one in states)
    lines = min(_STREAM_LINES, max((console.height - len(states) - 2) // max(running, 1) - 1, 0))
    width, parts = max((len(one.at) for one in states), default=0), list[RenderableType]()
    for state in states:
        mark, colour = MARKS[state.status]
        words = summary(state, watcher.labels.get(state.at))
        line = Text.assemble(
            (f"{mark} ", colour), (state.at.ljust(width + 2), "bold"), (words, "dim")
        )
        line.truncate(console.width, overflow="ellipsis")
        parts += [line, *(_below(state, console, lines) if state.status in ACTIVE else ())]
    if hidden:
        done = sum(one.status is Status.DONE for one in watcher.state.run.children.values())
        parts.append(Text(f"{done:,} of {len(watcher.names):,} nodes done", "dim"))
    return Group(*parts)


def show_live(watcher: Watcher, over: Callable[[], bool], ended: Callable[[], bool]) -> bool:
    """Show the run until `over`. Returns whether its end was shown."""
    console, done, last = Console(stderr=True), False, False
    with Live(console=console, auto_refresh=False, redirect_stdout=False) as live:
        while not done:
            done, last = over(), ended()
            if lines := watcher.drain()[0]:
                console.print(Text("\n".join(lines), "dim"))
            live.update(_view(watcher, console), refresh=True)
        live.transient = not last
    return last
