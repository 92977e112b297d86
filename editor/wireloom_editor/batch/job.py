"""A batch on a thread of its own, from reading its rows to writing its output."""

import concurrent.futures
import itertools
import time
from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QObject

from wireloom.batch import OUTPUT_SUFFIXES, Batch
from wireloom.errors import counted
from wireloom.runtime import shared_runtime
from wireloom_editor.bridge import in_background


def output_for(rows: Path, folder: Path) -> Path:
    """A name that replaces no earlier results, unless those are of an unfinished batch."""
    suffix = rows.suffix.lower() if rows.suffix.lower() in OUTPUT_SUFFIXES else ".csv"
    numbers = ("" if number == 1 else f"-{number}" for number in itertools.count(1))
    paths = (folder / f"{rows.stem}-results{number}{suffix}" for number in numbers)
    return next(one for one in paths if one.with_suffix(".progress").exists() or not one.exists())


class BatchJob:
    """It keeps the batch open after its end, because the window reads its rows from there."""

    def __init__(self, batch: Batch) -> None:
        self.batch, self._began = batch, time.monotonic()
        self._working: concurrent.futures.Future[None] | None = None

    @property
    def running(self) -> bool:
        return bool(self._working and not self._working.done())

    def start(self, sandboxed: bool, ended: Callable[[str], object], owner: QObject) -> None:
        """`ended` gets what went wrong with the batch as a whole, if anything did."""

        def work() -> None:
            self.batch.run(shared_runtime(), sandboxed=sandboxed)
            self.batch.write()

        self._began = time.monotonic()
        self._working = in_background(work, lambda _: ended(""), ended, owner)

    def close(self) -> None:
        self.batch.stop()
        if self._working:
            self._working.add_done_callback(lambda _: self.batch.close())
        else:
            self.batch.close()

    def summary(self) -> str:
        batch = self.batch
        parts = [f"{batch.done:,} of {counted(batch.total, 'row')}"]
        parts += [f"{batch.failed:,} failed"] * bool(batch.failed)
        parts += [f"{counted(batch.passed, 'failure')} let pass"] * bool(batch.passed)
        parts += [f"{batch.kept:,} from before"] * bool(batch.kept)
        if self.running and (ended := batch.done - batch.kept):
            minutes = (time.monotonic() - self._began) / ended * (batch.total - batch.done) / 60
            parts.append(
                f"about {minutes:,.0f} min left" if minutes >= 1 else "under a minute left"
            )
        return " · ".join(parts)
