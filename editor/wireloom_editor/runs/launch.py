"""From a job to the engine's terms. Planning a large graph is slow, so this runs on a thread."""

from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from wireloom.errors import InputError, WireloomError
from wireloom.events import Event, Spread, node_path
from wireloom.graph import refs_of
from wireloom.plan import Plan, ancestors, plan_graph
from wireloom.runtime import Options, Run, shared_runtime
from wireloom.values import from_literal
from wireloom_editor.runs.estimate import Estimate
from wireloom_editor.runs.job import Job, Outputs
from wireloom_editor.runs.outputs import outputs_folder
from wireloom_editor.runs.reuse import Reuse


@dataclass(eq=False)
class Launch(Collection[str]):
    """As a collection, the nodes that the run pauses before: the user's breakpoints as they are at
    that moment, and those `held` because their items mean more model calls than were allowed."""

    job: Job
    plan: Plan
    inputs: Mapping[str, Any]
    options: Options
    estimate: Estimate
    breakpoints: Collection[str] = ()
    held: set[str] = field(default_factory=set)

    @property
    def over_budget(self) -> bool:
        return self.estimate.calls > self.job.wish.allowed_calls

    def allow(self) -> None:
        """Having agreed to so many calls, the user is not asked again until they double."""
        self.job.wish = self.job.wish._replace(allowed_calls=2 * self.estimate.calls)
        self.held.clear()

    def start(self, breakpoints: Collection[str], put: Callable[[Event], None]) -> Run:
        def hear(event: Event) -> None:
            # On the engine's thread, so that the node is held before its first item starts.
            if type(event) is Spread:
                self.estimate.learn(event)
                if self.over_budget:
                    self.held.add(node_path(event.at))
            put(event)

        self.breakpoints = breakpoints
        options = replace(self.options, breakpoints=self)
        return shared_runtime().start(self.plan, self.inputs, hear, options)

    def __contains__(self, path: object) -> bool:
        return path in self.breakpoints or path in self.held

    def __len__(self) -> int:
        return len(self.breakpoints) + len(self.held)

    def __iter__(self) -> Iterator[str]:
        return iter({*self.breakpoints, *self.held})


def _ends(plan: Plan) -> tuple[str, ...]:
    sources = [source for source in plan.graph.outputs.values() if source is not None]
    wanted = {ref.node for source in sources for ref in refs_of(source)}
    return tuple(name for name, node in plan.nodes.items() if name in wanted or not node.children)


def _typed_inputs(plan: Plan, inputs: Mapping[str, Any]) -> dict[str, Any]:
    """Paths typed in the editor start from the graph's folder, not from the working one."""
    ports, typed = plan.signature.inputs, {}
    for name in inputs.keys() & ports.keys():
        try:
            typed[name] = from_literal(inputs[name], ports[name].type, plan.folder)
        except WireloomError as error:
            raise InputError(f"input '{name}': {error}.") from None
    return plan.accept(typed)


def _planned(
    job: Job, folder: Path, file: Path | None, holding: Mapping[str, Outputs], reuse: Reuse
) -> tuple[Plan, dict[str, Any], Options]:
    wish, graph = job.wish, job.graph
    plan = job.plan = plan_graph(graph, folder, file)
    given = {name: one for name, one in {**holding, **job.pins}.items() if name not in wish.targets}
    if plan.faults and wish.targets:
        # A fault in a part that is still being built does not keep the rest from being tried.
        needed = ancestors(graph, wish.targets)
        nodes = {name: node for name, node in graph.nodes.items() if name in needed}
        plan = plan_graph(replace(graph, nodes=nodes, outputs={}), folder, file, plan.scope.sources)
    # What feeds only pinned nodes need not run.
    targets = wish.targets or (_ends(plan) if given else ())
    needed = ancestors(plan.graph, targets, given) if targets else set(plan.nodes)
    job.nodes = needed - given.keys()
    inputs = {} if plan.faults else _typed_inputs(plan, job.inputs)
    job.accepted = {**plan.defaults, **inputs}
    options = Options(
        out=outputs_folder(file),
        targets=targets,
        given={name: outputs for name, outputs in given.items() if name in needed},
        sample=wish.sample,
        fresh=wish.fresh,
        reuse=[] if plan.faults else reuse.runs_for(job, file),
        replay=wish.replay,
        redo=wish.redo,
    )
    return plan, inputs, options


def prepare(
    job: Job, folder: Path, file: Path | None, holding: Mapping[str, Outputs], reuse: Reuse
) -> Launch:
    """`holding` has results that may stand in for their nodes. Check the plan for faults."""
    if resume := job.wish.resume:
        plan, inputs, options = resume.plan, resume.inputs, resume.options
        targets = options.targets
        job.plan, job.accepted = plan, {**plan.defaults, **inputs}
        job.nodes = ancestors(plan.graph, targets, options.given) if targets else set(plan.nodes)
    else:
        plan, inputs, options = _planned(job, folder, file, holding, reuse)
    estimate = Estimate(plan, inputs, options.given, job.nodes, options.sample)
    return Launch(job, plan, inputs, options, estimate)
