"""Running a graph from Python."""

import asyncio
import os
import warnings
from pathlib import Path
from typing import Any

from wireloom.catalog import find_graph
from wireloom.errors import counted, list_failures
from wireloom.plan import Plan, plan_file
from wireloom.runtime import Listener, Options, Outcome, Run, shared_runtime
from wireloom.signature import Signature


class Agent:
    """A checked graph. It runs on the engine's own thread, so also inside a notebook's loop."""

    def __init__(self, plan: Plan, out: Path, on_event: Listener | None) -> None:
        self.plan, self._options, self._on_event = plan.checked(), Options(out=out), on_event

    @property
    def signature(self) -> Signature:
        return self.plan.signature

    def start(self, /, **inputs: Any) -> Run:
        """Start it and return at once."""
        return shared_runtime().start(self.plan, inputs, self._on_event, self._options)

    def run(self, /, **inputs: Any) -> dict[str, Any]:
        """The outputs by name. Raises `RunFailed` if a node fails."""
        run = self.start(**inputs)
        try:
            return _result(run.future.result())
        finally:
            run.stop()

    async def arun(self, /, **inputs: Any) -> dict[str, Any]:
        """Like `run`. Cancelling it stops the run."""
        run = self.start(**inputs)
        try:
            return _result(await asyncio.wrap_future(run.future))
        finally:
            run.stop()

    def __repr__(self) -> str:
        inputs, outputs, _ = self.signature
        return f"<Agent {self.plan.name}({', '.join(inputs)}) -> {', '.join(outputs)}>"


def _result(outcome: Outcome) -> dict[str, Any]:
    outputs = outcome.result()
    if outcome.passed:
        count = counted(len(outcome.passed), "failure")
        warnings.warn(f"on_error let {count} pass:\n{list_failures(outcome.passed)}", stacklevel=3)
    return outputs


def load(
    graph: str | os.PathLike[str],
    *,
    out: str | os.PathLike[str] = "outputs",
    on_event: Listener | None = None,
) -> Agent:
    """Open a file, or an agent or example by name. Raises `GraphError` with every fault.

    Files are written under `out`. `on_event` is called with each event, on the engine's thread.
    """
    return Agent(plan_file(find_graph(Path(graph))), Path(out), on_event)
