"""The checks before a run, for runs that the controller does not start: batches and tests."""

from collections.abc import Callable, Sequence

from wireloom.plan import Plan
from wireloom.runtime import Options
from wireloom_editor import features
from wireloom_editor.document import Document
from wireloom_editor.runs.estimate import Estimate
from wireloom_editor.runs.job import ASK_ABOVE, Job, Wish
from wireloom_editor.runs.launch import Launch
from wireloom_editor.runs.questions import ask_about_calls


def ask_to_run(
    document: Document, plan: Plan, runs: int, decided: Callable[[Options | None], object]
) -> None:
    """`runs` is how many will call models. `decided` gets None if they may not start."""
    estimate = Estimate(plan, {}, {}, plan.nodes, None)
    launch = Launch(Job(Wish(), plan.graph, {}, {}), plan, {}, Options(), estimate)

    def go_on(may_run: bool, checks: Sequence[Callable[..., object]]) -> None:
        if not may_run:
            decided(None)
        elif checks:
            checks[0](launch, document, lambda agreed: go_on(agreed, checks[1:]))
        elif (calls := estimate.calls * runs) > ASK_ABOVE:
            ask_about_calls(
                calls, False, lambda agreed: decided(launch.options if agreed else None)
            )
        else:
            decided(launch.options)

    go_on(True, features.load(features.CHECKS))
