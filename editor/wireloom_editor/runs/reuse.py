"""Which earlier answers a run may take: all after an edit, and none if nothing has changed."""

import contextlib
from dataclasses import replace
from pathlib import Path

from wireloom.errors import WireloomError
from wireloom.events import Status
from wireloom_editor.runs.job import Job, Wish

_RUNS_KEPT = 20


def _meaning(job: Job) -> object:
    """All that can change a result, so not the layout, the notes or the name."""
    graph = replace(job.graph, name="", help="", layout={}, keys={})
    return graph, job.accepted, job.pins, job.sources


class Reuse:
    """Going on from a part (the first items, the first nodes) to more of the graph counts as a
    change, so the part is not paid for twice."""

    def __init__(self) -> None:
        self._runs: list[int] = []
        self._meaning: object = None
        self._drawn: set[tuple[str, int | None]] = set()

    def _recall(self, file: Path) -> None:
        """Start from the file's last run, which may be from another day."""
        from wireloom import history

        with contextlib.suppress(WireloomError):
            for row in history.runs(1, str(file)):
                _, plan, inputs, options, _ = history.resumable(row.id)
                wish = Wish(targets=tuple(options.targets), sample=options.sample)
                job = Job(wish, plan.graph, {}, {}, row.id, plan, plan.nodes)
                job.accepted = {**plan.defaults, **inputs}
                self.remember(job)

    def runs_for(self, job: Job, file: Path | None) -> list[int]:
        if file and not self._runs:
            self._recall(file)
        drawn, sample = self._drawn, job.wish.sample
        unchanged = _meaning(job) == self._meaning and all(
            (name, None) in drawn or (name, sample) in drawn for name in job.nodes
        )
        return [] if unchanged and not job.wish.replay and not job.wish.redo else list(self._runs)

    def remember(self, job: Job) -> None:
        if _meaning(job) != self._meaning:
            self._meaning, self._drawn = _meaning(job), set()
        status = job.state.run.status
        if status is not Status.STOPPED:
            self._drawn.update((name, job.wish.sample) for name in job.nodes)
        # A run records the answers that it reused too, so a whole one stands for all before it.
        if status is Status.DONE and not (job.wish.targets or job.wish.sample or job.pins):
            self._runs.clear()
        self._runs = [*(run for run in self._runs if run != job.id), job.id][-_RUNS_KEPT:]
