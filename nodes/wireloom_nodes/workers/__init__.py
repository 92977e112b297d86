"""Killable subprocesses, for procs and embedded models alike."""

from wireloom_nodes.workers.process import Worker, WorkerDied
from wireloom_nodes.workers.resident import Resident

__all__ = ["Resident", "Worker", "WorkerDied"]
