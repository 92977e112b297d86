"""Going on with a run that did not finish."""

import contextlib
import json
from collections.abc import Callable
from datetime import datetime
from pathlib import Path

from wireloom import history
from wireloom.errors import counted
from wireloom.events import Status
from wireloom.files import write_atomic
from wireloom.graph import Graph
from wireloom.history import Resumable
from wireloom.settings import home
from wireloom_editor.bridge import in_background
from wireloom_editor.runs.controller import RunController
from wireloom_editor.runs.questions import Question

_FORMAT = 1
_DOUBTS_SHOWN = 8


def _offered_file() -> Path:
    return home() / "resume-offered.json"


def _last_offered() -> float:
    with contextlib.suppress(OSError, ValueError, KeyError, TypeError):
        return float(json.loads(_offered_file().read_bytes())["started"])
    return 0


def _unfinished() -> Resumable | None:
    """The newest that was cut off, if it is its graph's last run and has not been offered."""
    seen, offered = set(), _last_offered()
    for run in history.runs():
        if (
            run.started > offered
            and (run.file, run.name) not in seen
            and run.status in (history.INTERRUPTED, Status.STOPPED)
        ):
            return history.resumable(run.id)
        seen.add((run.file, run.name))
    return None


def confirm_resume(run: Resumable, resume: Callable[[Resumable], object]) -> Question:
    row, doubts = run.row, run.in_doubt
    how = {"stopped": "was stopped", "failed": "failed"}.get(row.status, "was cut off")
    text = (
        f"Run {row.id}, begun on {datetime.fromtimestamp(row.started):%Y-%m-%d at %H:%M}, {how}. "
        "What it had finished is kept, and is not done or paid for again."
    )
    if doubts:
        listed = [*doubts[:_DOUBTS_SHOWN], *["…"] * (len(doubts) > _DOUBTS_SHOWN)]
        text += (
            f"\n\n{counted(len(doubts), 'step')} had begun, and may already have had an effect, "
            "such as sending a request or changing a file. Resuming does these again:\n\n"
        ) + "\n".join(f"    •  {at}" for at in listed)
    yes = "Redo them and resume" if doubts else "Resume"
    question = Question(f"Resume “{row.name}”?", text, yes, "Not now")
    question.accepted.connect(lambda: resume(run))
    return question


def offer_resume(open_tab: Callable[[Path | None, Graph], RunController]) -> None:
    """Once for each run. After that, History has it."""

    def resume(run: Resumable) -> None:
        open_tab(Path(run.row.file) if run.row.file else None, run.plan.graph).resume(run)

    def note(run: Resumable) -> None:
        with contextlib.suppress(OSError):
            noted = {"version": _FORMAT, "started": run.row.started}
            write_atomic(_offered_file(), json.dumps(noted).encode())

    def offer(run: Resumable | None) -> None:
        if run:
            confirm_resume(run, resume).finished.connect(lambda _: note(run))

    in_background(_unfinished, offer)
