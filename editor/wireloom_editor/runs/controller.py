"""One document's runs: the queue, the run that is going, and what the canvas shows of them."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QObject, QTimer, Signal

from wireloom.errors import WireloomError, counted
from wireloom.events import Asked, Event, NodeState, Paused, Status, node_path
from wireloom.graph import INPUTS, OUTPUTS, refs_of
from wireloom_editor import features
from wireloom_editor.bridge import Inbox, in_background, keep_window_responsive
from wireloom_editor.document import Document
from wireloom_editor.features import later
from wireloom_editor.runs.job import Job, Outputs, Wish, chosen_inputs
from wireloom_editor.runs.marks import Marks
from wireloom_editor.runs.results import Level, Results, stale_nodes, top_of
from wireloom_editor.runs.reuse import Reuse

if TYPE_CHECKING:
    from wireloom.history import Resumable
    from wireloom.runtime import Run
    from wireloom_editor.runs.launch import Launch

_STALE_DELAY_MS = 120


class RunController(QObject):
    """`changed` names the items of the entered graph whose state has changed, and after `reset`
    any may have. `problem` says why the last job could not start.

    `starting` comes before a job is planned. `began` and `ended` carry a job;
    `paused_at` and `asked` an address.
    """

    changed = Signal(object)
    reset = Signal()
    marks_changed = Signal()
    activity_changed = Signal()
    starting = Signal()
    began = Signal(object)
    ended = Signal(object)
    paused_at = Signal(str)
    asked = Signal(str)
    notice = Signal(str)
    refused = Signal(object)

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        keep_window_responsive()
        self.document, self.marks = document, Marks(document.root)
        self.results, self._reuse = Results(self.marks), Reuse()
        self.stale: set[str] = set()
        self.queue: deque[Job] = deque()
        self.job: Job | None = None
        self.paused: list[str] = []
        self.problem = ""
        self.run_ids: set[int] = set()
        self._run: Run | None = None
        self._launch: Launch | None = None
        self._held: list[str] = []
        self._touched: set[str] = set()
        self._pauses: list[str] = []
        self._asking: list[str] = []
        self._inbox = Inbox(self._apply, self)
        self._inbox.drained.connect(self._announce)
        self._stale_timer = QTimer(self, singleShot=True, interval=_STALE_DELAY_MS)
        self._stale_timer.timeout.connect(self._find_stale)
        document.changed.connect(self._follow_edit)

    @property
    def running(self) -> bool:
        return self.job is not None

    @property
    def queued(self) -> int:
        return len(self.queue)

    @property
    def pinned(self) -> Mapping[str, Outputs]:
        return self.marks.pins

    @property
    def breakpoints(self) -> set[str]:
        return self.marks.breakpoints

    @property
    def questions(self) -> list[Asked]:
        """Those that wait for a person's answer, oldest first."""
        return self._run.questions() if self._run else []

    def answer(self, at: str, answer: Any) -> None:
        """Raises WireloomError, and leaves the question open, if the answer does not fit it."""
        if self._run is None:
            raise WireloomError("The run that asked has ended.")
        self._run.answer(at, answer)
        self.activity_changed.emit()

    def state_of(self, item: str) -> NodeState | None:
        """Of a node, `inputs.NAME` or `outputs.NAME` in the entered graph."""
        entered = self.document.entered
        if "." in item:
            return self.results.terminal(entered, self.document.graph, item)
        return self.results.walk((*entered, item))[0]

    def start(self, wish: Wish | None = None) -> None:
        """Run the graph as it is now, after any runs that are ahead of it."""
        graph, wish = self.document.root, wish or Wish()
        missing = [name for name, spec in graph.inputs.items() if "default" not in spec]
        if not graph.nodes:
            self.notice.emit("There is nothing to run yet. Press Tab on the canvas to add a node.")
        elif self.marks.inputs.keys() >= set(missing):
            self._enqueue(Job(wish, graph, self.marks.inputs, self.marks.pins))
        else:
            self.start_with_inputs(wish)

    def start_with_inputs(self, wish: Wish | None = None) -> None:
        def start(inputs: Mapping[str, Any]) -> None:
            self.set_inputs(inputs)
            self.start(wish)

        later("runs.questions:ask_for_inputs")(self.document, self.marks.inputs, start)

    def again(self, job: Job, redo: Iterable[str] = ()) -> None:
        """Do a job's failures again, and what is at the addresses in `redo`. The rest stands."""
        redo = tuple(redo)
        title = f"Redo {', '.join(redo)}" if redo else "Retry the failures"
        self.start(
            job.wish._replace(title=title, replay=job.id, redo=redo, fresh=False, resume=None)
        )

    def redo(self, at: str) -> None:
        self.again(self.results.origins[top_of(at)], [at])

    def resume(self, run: Resumable) -> None:
        inputs = chosen_inputs(run.plan, run.inputs)
        wish = Wish(
            f"Resume run {run.row.id}", tuple(run.options.targets), sample=run.options.sample,
            resume=run, allowed_calls=math.inf,
        )  # fmt: skip
        self.set_inputs(inputs)
        self._enqueue(Job(wish, run.plan.graph, inputs, {}))

    def stop(self) -> None:
        """Stop the run, and drop those that wait."""
        self.queue.clear()
        self.skip()

    def skip(self) -> None:
        """Stop the run, and go on with the next."""
        if self._run:
            self._run.stop()
            self.activity_changed.emit()
        else:
            self._next()

    def dequeue(self, job: Job) -> None:
        if job in self.queue:
            self.queue.remove(job)
            self.activity_changed.emit()

    def proceed(self, at: str | None = None, changes: Mapping[str, Any] | None = None) -> None:
        """Go on from one pause, with some inputs changed, or from all."""
        for one in list(self.paused):
            if self._run and at in (None, one):
                self.paused.remove(one)
                self._run.proceed(one, changes)
        self.activity_changed.emit()
        if self.paused:
            self.paused_at.emit(self.paused[0])

    def toggle_breakpoints(self, paths: Iterable[str]) -> None:
        paths = set(paths)
        if paths <= self.breakpoints:
            self.breakpoints.difference_update(paths)
        else:
            self.breakpoints.update(paths)
        self.marks_changed.emit()

    def pin(self, name: str, outputs: Outputs | None) -> None:
        """Use these outputs in place of running a top-level node; with None, run it again."""
        self.marks.pin(name, outputs)
        self._stale_timer.start()
        self.marks_changed.emit()
        self.reset.emit()

    def set_inputs(self, inputs: Mapping[str, Any]) -> None:
        self.marks.inputs = dict(inputs)
        self._stale_timer.start()
        self.marks_changed.emit()

    def pick(self, level: Level, number: int | None) -> None:
        self.results.pick(level, number)
        self.reset.emit()

    def show_past(self, job: Job) -> None:
        """Put a past run's results on the canvas. An edit then builds on its answers."""
        if self.running:
            raise WireloomError("A run is going. Stop it, or wait for it, to show another.")
        self.results.origins, self.problem = {}, ""
        self.results.begin(job)
        self._reuse.remember(job)
        self._stale_timer.start(0)
        self.reset.emit()
        self.activity_changed.emit()

    def close(self) -> None:
        self.queue.clear()
        if self._run:
            self._run.stop()
        self.job = self._run = None
        self._inbox.close()

    def _enqueue(self, job: Job) -> None:
        self.queue.append(job)
        if self.job:
            self.notice.emit(f"Queued: {counted(self.queued, 'run')} will follow this one.")
            self.activity_changed.emit()
        else:
            self._next()

    def _next(self) -> None:
        job = self.job = self.queue.popleft() if self.queue else None
        self._run = self._launch = None
        self.paused, self._held, self._pauses, self._asking = [], [], [], []
        self._inbox.close()
        if job:
            self.problem, origins = "", self.results.origins
            folder, file, reuse = self.document.folder, self.document.path, self._reuse
            made = self.results.holding(set(origins)) if job.wish.alone else {}

            def work() -> Launch:
                from wireloom_editor.runs.launch import prepare

                stale = stale_nodes(origins, job.graph, job.inputs, job.pins) if made else ()
                holding = {name: one for name, one in made.items() if name not in stale}
                return prepare(job, folder, file, holding, reuse)

            self.starting.emit()
            in_background(work, self._prepared, lambda why: self._refuse(job, why), self)
        self.activity_changed.emit()

    def _refuse(self, job: Job, why: str) -> None:
        if job is self.job:
            self.problem = why
            self.notice.emit(why.partition("\n")[0])
            self._next()

    def _prepared(self, launch: Launch) -> None:
        job, file = launch.job, self.document.file
        if job is not self.job:
            return
        if faults := [*(file.faults if file and not job.wish.resume else ()), *launch.plan.faults]:
            self.document.refresh()
            self.document.plan()
            more = f" (and {counted(len(faults) - 1, 'more fault')})" if faults[1:] else ""
            self._refuse(job, f"It cannot run yet: {faults[0]}{more}")
            self.refused.emit(faults)
        else:
            self._check(launch, features.load(features.CHECKS))

    def _check(self, launch: Launch, checks: Sequence[Callable[..., object]]) -> None:
        def decided(may_run: bool) -> None:
            if launch.job is not self.job:
                return
            if may_run:
                self._check(launch, checks[1:])
            else:
                self.stop()

        if checks:
            checks[0](launch, self.document, decided)
        elif launch.over_budget:
            self._ask_about_calls(launch)
        else:
            self._go(launch)

    def _ask_about_calls(self, launch: Launch) -> None:
        def answered(yes: bool) -> None:
            if launch.job is not self.job:
                return
            if not yes:
                self.stop()
                return
            launch.allow()
            if self._run is None:
                self._go(launch)
            else:
                self._pauses, self._held = self._pauses + self._held, []
                self._sort_pauses()

        later("runs.questions:ask_about_calls")(
            launch.estimate.calls, self._run is not None, answered
        )

    def _go(self, launch: Launch) -> None:
        try:
            self._run = launch.start(self.breakpoints, self._inbox.put)
        except WireloomError as error:
            self._refuse(launch.job, str(error))
        else:
            self._launch = launch
            self._inbox.open()

    def _apply(self, event: Event) -> None:
        assert self.job
        self.job.apply(event)
        self._touched.add(event.at)
        if type(event) is Paused:
            self._pauses.append(event.at)
        elif type(event) is Asked:
            self._asking.append(event.at)

    def _announce(self) -> None:
        job, touched, self._touched = self.job, self._touched, set()
        if not (job and touched and self._run):
            return
        if self.results.latest is not job:
            job.id = self._run.id
            self.run_ids.add(job.id)
            self.results.begin(job)
            self.stale = self.stale - set(job.nodes)
            self.began.emit(job)
            self.marks_changed.emit()
            self.reset.emit()
        over = job.state.run.ended > 0
        # The end of a run also ends whatever was still going in it.
        if over and job.state.run.status is not Status.DONE:
            self.reset.emit()
        self.changed.emit(self._items_at(touched))
        asking, self._asking = self._asking, []
        for at in asking:
            if job.state.states[at].question:
                self.asked.emit(at)
        if over:
            self._reuse.remember(job)
            self._stale_timer.start(0)
            self._next()
            self.ended.emit(job)
        elif self._pauses:
            self._sort_pauses()

    def _sort_pauses(self) -> None:
        launch, pauses, self._pauses = self._launch, self._pauses, []
        assert launch and self._run
        asked, shown = bool(self._held), bool(self.paused)
        for at in pauses:
            path = self.results.path_at(at)
            if path in launch.held or node_path(at) in launch.held:
                self._held.append(at)
            elif path in self.breakpoints:
                self.paused.append(at)
            else:
                self._run.proceed(at)
        self.activity_changed.emit()
        if self.paused and not shown:
            self.paused_at.emit(self.paused[0])
        if self._held and not asked:
            self._ask_about_calls(launch)

    def _items_at(self, addresses: set[str]) -> set[str]:
        graph, entered = self.document.graph, self.document.entered
        paths = {node_path(at) for at in addresses}
        paths.update(self.results.path_at(at) for at in addresses if "[call " in at)
        prefix = self.document.address("")
        items = {path[len(prefix) :].partition("/")[0] for path in paths if path.startswith(prefix)}
        items.discard("")
        if "/".join(entered) in paths:
            items.update(f"{INPUTS}.{name}" for name in graph.inputs)
        for name, source in graph.outputs.items():
            if source and any(ref.node in items or ref.node == INPUTS for ref in refs_of(source)):
                items.add(f"{OUTPUTS}.{name}")
        return items

    def _follow_edit(self) -> None:
        before = self.marks.pins, self.marks.inputs, len(self.breakpoints)
        self.marks.follow(self.document.root)
        if before != (self.marks.pins, self.marks.inputs, len(self.breakpoints)):
            self.marks_changed.emit()
        self._stale_timer.start(_STALE_DELAY_MS)

    def _find_stale(self) -> None:
        known = self.results.origins, self.document.root, self.marks.inputs, self.marks.pins

        def found(stale: set[str]) -> None:
            current = known[0] is self.results.origins and known[1] is self.document.root
            if current and stale != self.stale:
                self.stale = stale
                self.marks_changed.emit()

        if known[0]:
            in_background(lambda: stale_nodes(*known), found, owner=self)
