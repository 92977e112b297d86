"""Running one row, the same here and on a cluster's worker."""

import concurrent.futures
from collections.abc import Mapping
from typing import Any, NamedTuple

from wireloom.errors import list_failures
from wireloom.events import Asked, Event, Status, Usage
from wireloom.plan import Plan
from wireloom.runtime import LiveServices, Options, Outcome, Run, Runtime


class Result(NamedTuple):
    """`passed` counts the failures that `on_error` let pass."""

    outputs: dict[str, Any]
    error: str = ""
    usage: Usage = Usage()
    passed: int = 0


def start_row(
    runtime: Runtime,
    plan: Plan,
    inputs: Mapping[str, Any],
    options: Options,
    services: LiveServices,
) -> Run:
    """Raises InputError. A question parks the run, because nobody is there to answer it."""

    def listen(event: Event) -> None:
        if type(event) is Asked:
            started.result().park()

    started: concurrent.futures.Future[Run] = concurrent.futures.Future()
    started.set_result(runtime.start(plan, inputs, listen, options, services))
    return started.result()


def result_of(outcome: Outcome) -> Result | None:
    """None if the run was stopped."""
    error = list_failures([failure._replace(detail="") for failure in outcome.failures])
    if outcome.questions:
        at, _, prompt, *_ = outcome.questions[0]
        error = f"node '{at}' asks a person, and a batch has nobody to answer: {prompt}"
    elif outcome.status is Status.STOPPED:
        return None
    return Result(outcome.outputs, error, outcome.usage, len(outcome.passed))
