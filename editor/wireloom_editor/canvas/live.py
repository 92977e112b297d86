"""What a run, a mark or a fault adds to a card."""

import itertools
import time
from collections.abc import Sequence
from typing import Any, NamedTuple

from wireloom.errors import Fault, counted
from wireloom.events import ACTIVE, NodeState, Status
from wireloom.values import SKIPPED, File, Image, Table, describe
from wireloom_editor.canvas.faces import PAD, Badge, Face
from wireloom_editor.canvas.lettering import LINE, count_lines
from wireloom_editor.runs.timing import duration

RESULT_LINES, FIELD_LINES, FAULT_LINES = 5, 6, 4
PICTURE_HEIGHT, STRIP_HEIGHT, CAPTION_HEIGHT = 176, 92, 22
_SHOWN_PICTURES, _SHOWN_LETTERS = 3, 600

STATUS_LOOKS = {
    Status.WAITING: ("hourglass", "warning"),
    Status.RUNNING: ("", "accent"),
    Status.PAUSED: ("circle-pause", "warning"),
    Status.DONE: ("check", "success"),
    Status.SKIPPED: ("skip-forward", "faint"),
    Status.FAILED: ("circle-x", "error"),
    Status.BLOCKED: ("ban", "faint"),
    Status.STOPPED: ("circle-stop", "faint"),
}


class Live(NamedTuple):
    """`label` stands by the status, and `caption` over the text or pictures.

    A `streaming` text shows its end, and `rows` do not wrap. `share` is how much of the work is
    done, if that is known. `fields` has the port and key of each row that shows part of an object.
    """

    status: Status = Status.PENDING
    label: str = ""
    caption: str = ""
    share: float | None = None
    text: str = ""
    tint: str = "text"
    lines: int = 0
    streaming: bool = False
    rows: bool = False
    fields: tuple[tuple[str, str], ...] = ()
    pictures: tuple[Image, ...] = ()
    badges: tuple[Badge, ...] = ()
    fault: str = ""
    fault_lines: int = 0
    faulty_ports: frozenset[str] = frozenset()

    def same_as(self, other: "Live") -> bool:
        # Comparing two images would read and hash both.
        pictures = list(map(id, self.pictures)) == list(map(id, other.pictures))
        return pictures and self == other

    @property
    def result_height(self) -> float:
        pictures = (0, PICTURE_HEIGHT, STRIP_HEIGHT)[min(len(self.pictures), 2)]
        content = CAPTION_HEIGHT * bool(self.caption) + self.lines * LINE + pictures
        return content + 2 * PAD if content else 0

    def field_rows(self, face: Face) -> dict[tuple[str, str], float]:
        """The fields that a wire can start from, and how far down the card each is."""
        top = face.height + PAD + CAPTION_HEIGHT * bool(self.caption) + LINE / 2
        return {
            (port, key): top + LINE * row
            for row, (port, key) in enumerate(self.fields)
            if key and key == key.strip() and "." not in key
        }

    @property
    def fault_height(self) -> float:
        return self.fault_lines * LINE + 2 * PAD - 4 if self.fault else 0


def _one_line(value: Any, depth: int = 0) -> str:
    match value:
        case str():
            return " ".join(value[:200].split())
        case File():
            return value.path.name
        case bool() | None:
            return "null" if value is None else str(value).lower()
        case int() | float():
            return str(value) if abs(value) < 1e300 else "a very large number"
        case list() if depth < 2:
            return ", ".join(_one_line(item, depth + 1) for item in value[:8])
        case dict() if depth < 2:
            pairs = itertools.islice(value.items(), 6)
            return ", ".join(f"{key}: {_one_line(item, depth + 1)}" for key, item in pairs)
    return "skipped" if value is SKIPPED else describe(value)


def _preview(port: str, value: Any) -> Live:
    """The start of a value. The time that takes does not grow with the value."""
    rows: Sequence[Any]
    match value:
        case Image():
            return Live(pictures=(value,))
        case str():
            text = value[:_SHOWN_LETTERS].strip()
            return Live(text=text) if text else Live(text="Empty text", tint="faint")
        case Table():
            caption, rows = counted(len(value), "row"), [value.columns, *value.rows[:4]]
        case list():
            caption, rows = counted(len(value), "item"), value[:RESULT_LINES]
            if pictures := [item for item in value[:20] if isinstance(item, Image)]:
                return Live(caption=caption, pictures=tuple(pictures[:_SHOWN_PICTURES]))
        case dict() if value:
            pairs = list(itertools.islice(value.items(), FIELD_LINES))
            text = "\n".join(f"{_one_line(key) or '“”'}: {_one_line(one, 1)}" for key, one in pairs)
            caption = counted(len(value), "field") if len(value) > len(pairs) else ""
            fields = tuple((port, str(key)) for key, _ in pairs)
            return Live(caption=caption, text=text, lines=len(pairs), rows=True, fields=fields)
        case _:
            return Live(text=_one_line(value) or "{}")
    return Live(
        caption=caption,
        text="\n".join(_one_line(row) or "“”" for row in rows),
        lines=len(rows),
        rows=True,
    )


def _result(state: NodeState, face: Face) -> Live:
    outputs = [pair for pair in (state.outputs or {}).items() if pair[1] is not SKIPPED]
    previews = [_preview(*pair) for pair in outputs[:6]]
    if previews[1:] and previews[0].text.startswith("{") and previews[1].fields:
        del previews[0]  # It is the same object, as text.
    shown = max(previews, key=lambda one: len(one.pictures), default=Live())
    if face.terminal and outputs == [(name, one.value) for name, one in face.outputs.items()]:
        return Live()  # An input that has its default shows that already.
    if not any(port in face.outputs for port, _ in shown.fields):
        shown = shown._replace(fields=())
    if state.items_failed:
        caption = f"{counted(state.items or 0, 'item')} · {state.items_failed:,} failed"
        return shown._replace(caption=caption)
    return shown


def _tail(text: str) -> str:
    """The end of a stream, cut where that does not move the line breaks at each token."""
    start = max(len(text) // _SHOWN_LETTERS - 1, 0) * _SHOWN_LETTERS
    return text[start:].strip()


def _going(state: NodeState) -> Live:
    inner = state.live or state
    caption, share = "", None
    if progress := inner.progress or state.progress:
        share = progress.done / progress.total
        caption = " · ".join(filter(None, (f"{share:.0%}", progress.label)))
    if state.items:
        share, caption = (
            state.items_ended / state.items,
            f"{state.items_ended:,} of {state.items:,}",
        )
        caption += f" · {state.items_failed:,} failed" if state.items_failed else ""
    if question := state.question or inner.question:
        return Live(caption="Waiting for your answer", text=question.prompt[:_SHOWN_LETTERS])
    if progress and progress.preview:
        return Live(caption=caption, share=share, pictures=(progress.preview,))
    if stream := inner.text or inner.thinking:
        tint = "text" if inner.text else "faint"
        text = _tail(stream)
        return Live(caption=caption, share=share, text=text, tint=tint, streaming=True)
    reason = "Paused before running" if state.status is Status.PAUSED else state.message
    return Live(caption=caption, share=share, text=reason[:_SHOWN_LETTERS], tint="muted")


def _of_state(state: NodeState, face: Face) -> Live:
    if state.status in ACTIVE:
        seconds = time.time() - state.started if state.started else 0
        label = "" if seconds < 1 else f"{seconds:.0f} s" if seconds < 60 else duration(seconds)
        return _going(state)._replace(label=label)
    timed = state.ended and not face.terminal
    if state.status is Status.DONE:
        return _result(state, face)._replace(label=duration(state.seconds) if timed else "")
    if state.status is Status.FAILED:
        return Live(label="failed", text=state.message[:_SHOWN_LETTERS], tint="error")
    label = "" if state.status is Status.PENDING or face.terminal else str(state.status)
    return Live(label=label, text=state.message[:_SHOWN_LETTERS], tint="faint")


def _on_call(state: NodeState, face: Face) -> Live:
    """Between calls, a node shows how the last one went."""
    last = _of_state(state.invocations[-1], face) if state.invocations else Live()
    return last._replace(status=Status.PENDING, label="on call")


def live_of(
    face: Face, state: NodeState | None, badges: Sequence[Badge], faults: Sequence[Fault]
) -> Live:
    live = Live()
    if state:
        if face.offered and state.status is Status.WAITING:
            live = _on_call(state, face)
        else:
            live = _of_state(state, face)._replace(status=state.status)
        if state.invocations:
            badges = [*badges, Badge("phone-call", counted(len(state.invocations), "call"), "pink")]
        if live.text and not live.lines:
            live = live._replace(lines=count_lines(live.text, face.width - 24, RESULT_LINES))
        if state.reused:
            badges = [*badges, Badge("recycle", "reused", "success")]
    if faults:
        message = faults[0].message[:_SHOWN_LETTERS]
        message = (
            (f"(1 of {len(faults)}) " if faults[1:] else "") + message[:1].upper() + message[1:]
        )
        paths = [fault.path for fault in faults]
        ports = frozenset(str(path[-1]) for path in paths if path[-2] in ("from", "with"))
        lines = count_lines(message, face.width - 42, FAULT_LINES, 11)
        live = live._replace(fault=message, fault_lines=lines, faulty_ports=ports)
    return live._replace(badges=tuple(badges))
