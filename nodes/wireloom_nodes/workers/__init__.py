"""Killable subprocesses, for procs and embedded models alike."""

from wireloom_nodes.workers.process import Worker, WorkerDied

__all__ = ["Worker", "WorkerDied"]
