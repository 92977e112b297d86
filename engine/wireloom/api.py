"""Running a graph from Python."""

import asyncio
import contextlib
import inspect
import os
import queue
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

from wireloom.catalog import find_graph
from wireloom.errors import counted, list_failures
from wireloom.events import Asked, Event
from wireloom.plan import Plan, plan_file
from wireloom.runtime import Listener, Options, Outcome, Run, shared_runtime
from wireloom.signature import Signature

Answerer = Callable[[Asked], Any]


class Agent:
    """A checked graph. It runs on the engine's own thread, so also inside a notebook's loop."""

    def __init__(
        self, plan: Plan, out: Path, on_event: Listener | None, on_ask: Answerer | None
    ) -> None:
        self.plan, self._options = plan.checked(), Options(out=out)
        self._on_event, self._on_ask = on_event, on_ask

    @property
    def signature(self) -> Signature:
        return self.plan.signature

    def start(self, /, **inputs: Any) -> Run:
        """Start it and return at once. Its questions wait for `Run.answer`."""
        return shared_runtime().start(self.plan, inputs, self._on_event, self._options)

    def _start(self, inputs: dict[str, Any], tell: Callable[[Asked | None], object]) -> Run:
        """`tell` gets each question, and then None."""

        def listen(event: Event) -> None:
            if self._on_event:
                self._on_event(event)
            if type(event) is Asked:
                tell(event)

        run = shared_runtime().start(self.plan, inputs, listen, self._options)
        run.future.add_done_callback(lambda _: tell(None))
        return run

    def run(self, /, **inputs: Any) -> dict[str, Any]:
        """The outputs by name. Raises `RunFailed` if a node fails."""
        asked: queue.SimpleQueue[Asked | None] = queue.SimpleQueue()
        run = self._start(inputs, asked.put)
        try:
            while question := asked.get():
                _reply(run, question, self._on_ask and self._on_ask(question))
            return _result(run.future.result())
        finally:
            run.stop()

    async def arun(self, /, **inputs: Any) -> dict[str, Any]:
        """Like `run`. Cancelling it stops the run."""
        asked: asyncio.Queue[Asked | None] = asyncio.Queue()
        loop = asyncio.get_running_loop()

        def tell(question: Asked | None) -> None:
            with contextlib.suppress(RuntimeError):  # the caller's loop may have closed
                loop.call_soon_threadsafe(asked.put_nowait, question)

        run = self._start(inputs, tell)
        try:
            while question := await asked.get():
                answer = self._on_ask and self._on_ask(question)
                _reply(run, question, await answer if inspect.isawaitable(answer) else answer)
            return _result(run.future.result())
        finally:
            run.stop()

    def __repr__(self) -> str:
        inputs, outputs, _ = self.signature
        return f"<Agent {self.plan.name}({', '.join(inputs)}) -> {', '.join(outputs)}>"


def _reply(run: Run, question: Asked, answer: Any) -> None:
    if answer is None:
        run.park()
    elif question in run.questions():
        run.answer(question.at, answer)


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
    on_ask: Answerer | None = None,
) -> Agent:
    """Open a file, or an agent or example by name. Raises `GraphError` with every fault.

    Files are written under `out`. `on_event` is called with each event, on the engine's thread.
    `on_ask` answers each question for a person. Without an answer, the run is parked for
    `wireloom resume`, and `RunStopped` is raised.
    """
    return Agent(plan_file(find_graph(Path(graph))), Path(out), on_event, on_ask)
