"""States, times and usage, in a few words each."""

import time

from wireloom.errors import counted
from wireloom.events import ACTIVE, NodeState, Status, Usage
from wireloom_editor.runs.timing import duration

LOOKS: dict[str, tuple[str, str]] = {
    Status.PENDING: ("circle-dashed", "faint"),
    Status.WAITING: ("hourglass", "amber"),
    Status.RUNNING: ("loader-circle", "accent"),
    Status.PAUSED: ("circle-pause", "warning"),
    Status.DONE: ("circle-check", "success"),
    Status.SKIPPED: ("circle-slash", "faint"),
    Status.FAILED: ("circle-x", "error"),
    Status.BLOCKED: ("circle-minus", "faint"),
    Status.STOPPED: ("circle-stop", "muted"),
}


def look(status: str) -> tuple[str, str]:
    """An icon and a colour."""
    return LOOKS.get(status, ("zap-off", "warning"))


def look_of(state: NodeState | None) -> tuple[str, str]:
    if state and (state.passed or (state.status is Status.DONE and state.items_failed)):
        return "triangle-alert", "warning"
    return look(state.status if state else Status.PENDING)


def end_of(state: NodeState) -> float:
    return time.time() if state.status in ACTIVE else state.ended


def elapsed(state: NodeState) -> float:
    return max(end_of(state) - state.started, 0.0) if state.started else 0.0


def waits_of(state: NodeState) -> list[tuple[float, float]]:
    waits = list(state.waits)
    if waits and state.status is Status.WAITING:
        waits[-1] = (waits[-1][0], time.time())
    return waits


def tokens(usage: Usage) -> str:
    counts = usage.input_tokens, usage.output_tokens
    return "{:,} → {:,}".format(*counts) if any(counts) else ""


def cost(usage: Usage) -> str:
    return (
        ""
        if not usage.cost
        else f"{usage.cost:,.2f}"
        if usage.cost >= 1
        else f"{usage.cost:.6f}".rstrip("0")
    )


def joined(*parts: object) -> str:
    return " · ".join(str(part) for part in parts if part)


def spending(usage: Usage, reused: int = 0) -> str:
    return joined(
        usage.calls and counted(usage.calls, "model call"),
        tokens(usage) and f"{usage.input_tokens:,} tokens in, {usage.output_tokens:,} out",
        usage.cost and f"cost {cost(usage)}",
        reused and f"{reused:,} reused",
    )


def facts(state: NodeState) -> str:
    """Its time, items and usage."""
    failed = state.items_failed and f"{state.items_failed:,} failed"
    going = state.items and state.items_ended < state.items
    return joined(
        state.started and duration(elapsed(state)),
        going and f"{state.items_ended:,} of {state.items:,}",
        failed,
        spending(state.usage, state.reused),
    )
