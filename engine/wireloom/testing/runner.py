"""Running a case, and judging what came out."""

import dataclasses
import queue
import tempfile
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from wireloom.errors import InputError, RunStopped, WireloomError, list_failures
from wireloom.events import Asked, Called, Event, Status, node_path
from wireloom.no_history import NoHistory
from wireloom.plan import Plan
from wireloom.runtime import LiveServices, Options, Outcome, Run, Runtime
from wireloom.settings import load_settings
from wireloom.testing.cases import Case, Check
from wireloom.testing.checks import comparable, fault_in, shown
from wireloom.testing.recording import Mode, Recording, recording_path
from wireloom.values import to_text, unspell

_CHAT_ROLE = "chat"


class Trial(NamedTuple):
    """One run of a case. It passed if it has no `faults`. `how` is `replayed`, `recorded`, `live`
    or empty, and `answered_by` names the models that were really called."""

    case: str
    faults: list[str]
    outputs: dict[str, Any]
    how: str
    answered_by: tuple[str, ...]
    seconds: float
    stale: bool = False


def answer_for(question: Asked, answers: Mapping[str, Any]) -> Any:
    for key in (question.at, node_path(question.at)):
        if key in answers:
            answer = answers[key]
            return str(answer) if isinstance(answer, str) else unspell(answer)
    raise InputError(f"Give the case an answer, as in `answers: {{{node_path(question.at)}: …}}`.")


class Tester:
    """Runs one case at a time. `stop` is for any thread, and makes `run` raise RunStopped."""

    def __init__(self, runtime: Runtime, *, sandboxed: bool = False) -> None:
        self._runtime = runtime
        self._options = Options(ledger=NoHistory(), sandboxed=sandboxed)
        self._run: Run | None = None
        self._stopped = False

    def stop(self) -> None:
        self._stopped = True
        if self._run:
            self._run.stop()

    def run(self, plan: Plan, case: Case, mode: Mode = Mode.ONCE, model: str = "") -> Trial:
        """`model` takes the place of the default one, and fills an input named `model`.
        A recording is saved only if the case passes."""
        started, file, labels = time.monotonic(), plan.scope.file, dict[str, None]()
        takes_model = "model" in plan.signature.inputs
        inputs = {**case.inputs, **({"model": model} if model and takes_model else {})}
        with tempfile.TemporaryDirectory(prefix="wireloom-", ignore_cleanup_errors=True) as folder:
            try:
                path = file and recording_path(file, case.name)
                tape = Recording(path, mode, {"<out>": Path(folder), "<graph>": plan.folder})
            except WireloomError as error:
                return Trial(case.name, [str(error)], {}, "", (), 0.0, stale=True)
            fresh = mode in (Mode.RECORD, Mode.LIVE)
            options = dataclasses.replace(self._options, out=Path(folder), tape=tape, fresh=fresh)
            outcome, faults = self._to_end(
                plan, inputs, options, self._services(plan, model), case.answers, labels
            )
            faults = [tape.stale] if tape.stale else faults or self._judge(plan, case, outcome)
            outputs = comparable(outcome.outputs)
        if model and labels and not any(model.casefold() in one.casefold() for one in labels):
            faults.append(f"no call went to {model}, because the graph names its own models.")
        how = "live" if tape.live else "replayed" if tape.replayed else ""
        if tape.live and tape.path and not faults and mode is not Mode.LIVE:
            tape.save()
            how = "recorded"
        seconds = time.monotonic() - started
        return Trial(case.name, faults, outputs, how, tuple(labels), seconds, bool(tape.stale))

    def _services(self, plan: Plan, model: str) -> LiveServices:
        services = self._runtime.services(plan)
        if not model:
            return services
        settings = load_settings()
        chat = {one.name: one._replace(model=model) for one in services.connections(_CHAT_ROLE)}
        changed = dataclasses.replace(settings, connections={**settings.connections, **chat})
        return self._runtime.services(plan, changed)

    def _to_end(
        self,
        plan: Plan,
        inputs: Mapping[str, Any],
        options: Options,
        services: LiveServices,
        answers: Mapping[str, Any],
        labels: dict[str, None],
    ) -> tuple[Outcome, list[str]]:
        """Also gives the fault of a question that the case could not answer."""
        asked: queue.SimpleQueue[Asked | None] = queue.SimpleQueue()

        def listen(event: Event) -> None:
            if type(event) is Asked:
                asked.put(event)
            elif type(event) is Called and event.usage.calls:
                labels[event.label] = None

        run = self._run = self._runtime.start(plan, inputs, listen, options, services)
        run.future.add_done_callback(lambda _: asked.put(None))
        faults: list[str] = []
        if self._stopped:
            run.stop()
        while question := asked.get():
            try:
                run.answer(question.at, answer_for(question, answers))
            except InputError as error:
                faults.append(f"node '{question.at}' asks {shown(question.prompt)}. {error}")
                run.stop()
        if self._stopped:
            raise RunStopped("The tests were stopped.")
        return run.future.result(), faults[:1]

    def _judge(self, plan: Plan, case: Case, outcome: Outcome) -> list[str]:
        message = list_failures(outcome.failures)
        if case.fails and case.fails not in message:
            instead = f"it failed with: {message}" if message else "it did not fail."
            return [f"the run should fail with {shown(case.fails)}, but {instead}"]
        if message and not case.fails:
            return [message]
        known, faults = {**plan.defaults, **case.inputs, **outcome.outputs}, []
        for check in case.checks:
            try:
                if check.target.port not in outcome.outputs:
                    raise WireloomError(f"the run did not get to '{check.target.port}'.")
                value = check.target.follow(outcome.outputs[check.target.port])
                judge = self._verdict if check.kind == "proc" else None
                faults.append(judge(value, check, known) if judge else fault_in(value, check))
            except RunStopped:
                raise
            except (WireloomError, OSError) as error:
                faults.append(str(error))
        return list(filter(None, faults))

    def _verdict(self, value: Any, check: Check, known: Mapping[str, Any]) -> str:
        """True passes. So does None, if the code asserts: a forgotten `return` must not."""
        plan: Plan = check.wanted
        first, *others = plan.signature.inputs
        inputs = {first: value, **{name: known.get(name) for name in others}}
        outcome, _ = self._to_end(plan, inputs, self._options, self._services(plan, ""), {}, {})
        name = ".".join((check.target.port, *check.target.path))
        if outcome.status is not Status.DONE:
            return f"{name} was rejected: {outcome.failures[0].message}"
        verdict, code = outcome.outputs["verdict"], plan.graph.nodes["verdict"].keys["code"]
        if verdict is True or (verdict is None and "assert " in code):
            return ""
        if isinstance(verdict, str) and verdict:
            return f"{name} was rejected: {verdict}"
        return (
            f"{name} was rejected: its proc gave {to_text(verdict)} for {shown(comparable(value))}"
        )
