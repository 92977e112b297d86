"""A graph's own tests: cases under its key `tests`, and recordings of their model calls."""

from wireloom.testing.capture import capture
from wireloom.testing.cases import TESTS_KEY, Case, read_cases, with_verdicts
from wireloom.testing.recording import Mode, recording_path
from wireloom.testing.runner import Tester, Trial

__all__ = [
    "TESTS_KEY", "Case", "Mode", "Tester", "Trial", "capture", "read_cases", "recording_path",
    "with_verdicts",
]  # fmt: skip
