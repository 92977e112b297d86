"""Running a graph from Python."""

import asyncio
import contextlib
import inspect
import os
import queue
import warnings
from collections.abc import AsyncGenerator, Callable, Iterator
from pathlib import Path
from typing import Any

from wireloom.catalog import find_graph
from wireloom.errors import counted, list_failures
from wireloom.events import Asked, Event
from wireloom.plan import Plan, plan_file
from wireloom.runtime import Listener, Options, Run, shared_runtime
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

    def _start(
        self, inputs: dict[str, Any], tell: Callable[[Event | None], object], every: bool
    ) -> Run:
        """`tell` gets each question, or `every` event, and then None."""

        def listen(event: Event) -> None:
            if self._on_event:
                self._on_event(event)
            if every or type(event) is Asked:
                tell(event)

        run = shared_runtime().start(self.plan, inputs, listen, self._options)
        run.future.add_done_callback(lambda _: tell(None))
        return run

    def run(self, /, **inputs: Any) -> dict[str, Any]:
        """The outputs by name. Raises `RunFailed` if a node fails."""
        events = Events(self, inputs, every=False)
        for _ in events:
            pass
        return events.outputs

    async def arun(self, /, **inputs: Any) -> dict[str, Any]:
        """Like `run`. Cancelling it stops the run."""
        events = Events(self, inputs, every=False)
        async with contextlib.aclosing(aiter(events)) as stream:
            async for _ in stream:
                pass
        return events.outputs

    def events(self, /, **inputs: Any) -> "Events":
        """Run it while `for` or `async for` goes through its events."""
        return Events(self, inputs, every=True)

    def __repr__(self) -> str:
        inputs, outputs, _ = self.signature
        return f"<Agent {self.plan.name}({', '.join(inputs)}) -> {', '.join(outputs)}>"


class Events:
    """One run, which the loop over it starts, and which leaving that loop stops.

    The loop ends as `Agent.run` does: it raises `RunFailed`, or else `outputs` is set.
    """

    outputs: dict[str, Any]
    _run: Run

    def __init__(self, agent: Agent, inputs: dict[str, Any], every: bool) -> None:
        self._agent, self._inputs, self._every = agent, inputs, every

    def answer(self, question: Asked, answer: Any) -> None:
        """Raises InputError, and leaves the question open, if the answer does not fit it."""
        self._run.answer(question.at, answer)

    def __iter__(self) -> Iterator[Event]:
        inbox: queue.SimpleQueue[Event | None] = queue.SimpleQueue()
        run = self._run = self._agent._start(self._inputs, inbox.put, self._every)
        on_ask = self._agent._on_ask
        try:
            while event := inbox.get():
                yield event
                if isinstance(event, Asked) and event in run.questions():
                    self._reply(event, on_ask and on_ask(event))
            self._end()
        finally:
            run.stop()

    async def __aiter__(self) -> AsyncGenerator[Event, None]:
        inbox: asyncio.Queue[Event | None] = asyncio.Queue()
        loop = asyncio.get_running_loop()

        def tell(event: Event | None) -> None:
            with contextlib.suppress(RuntimeError):  # the caller's loop may have closed
                loop.call_soon_threadsafe(inbox.put_nowait, event)

        run = self._run = self._agent._start(self._inputs, tell, self._every)
        on_ask = self._agent._on_ask
        try:
            while event := await inbox.get():
                yield event
                if isinstance(event, Asked) and event in run.questions():
                    answer = on_ask and on_ask(event)
                    self._reply(event, await answer if inspect.isawaitable(answer) else answer)
            self._end()
        finally:
            run.stop()

    def _reply(self, question: Asked, answer: Any) -> None:
        if answer is None:
            self._run.park()
        elif question in self._run.questions():
            self.answer(question, answer)

    def _end(self) -> None:
        outcome = self._run.future.result()
        self.outputs = outcome.result()
        if outcome.passed:
            count = counted(len(outcome.passed), "failure")
            message = f"on_error let {count} pass:\n{list_failures(outcome.passed)}"
            warnings.warn(message, stacklevel=3 if self._every else 4)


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
