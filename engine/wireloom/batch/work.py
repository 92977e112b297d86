"""What a batch hands to whatever runs its rows."""

import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from wireloom.batch.progress import Progress, Row
from wireloom.batch.rows import Result
from wireloom.plan import Plan
from wireloom.runtime import Options


@dataclass(frozen=True)
class Work:
    """`pending` gives the `left` rows with their inputs, and each goes to `finish` once.
    `wait_for` is told what holds them all up, or "" when nothing does."""

    plan: Plan
    options: Options
    jobs: int | None
    progress: Progress
    left: int
    pending: Iterator[tuple[Row, dict[str, Any]]]
    finish: Callable[[Row, Result], None]
    wait_for: Callable[[str], None]
    stop: threading.Event
