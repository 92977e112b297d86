"""Running a document: the queue, what each run may reuse, and the results to show."""

from wireloom_editor.runs.controller import RunController
from wireloom_editor.runs.job import Wish

__all__ = ["RunController", "Wish"]
