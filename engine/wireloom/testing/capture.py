"""A finished run as a case that expects just what it gave."""

import contextlib
import json
from collections.abc import Awaitable, Callable
from dataclasses import replace
from typing import Any

from wireloom.attachments import as_file
from wireloom.errors import WireloomError
from wireloom.no_history import NoHistory
from wireloom.plan import Plan
from wireloom.run import snapshot
from wireloom.runtime import Runtime
from wireloom.settings import mask
from wireloom.store import Entry, Store
from wireloom.store.journal import read_start, read_steps
from wireloom.testing.checks import comparable
from wireloom.testing.recording import QUESTION, Mode, Recording, recording_path
from wireloom.values import File, Image, to_json


class _NothingNew(NoHistory):
    def add(self, entry: Entry) -> Any:
        if entry.state in ("begun", "done"):
            raise WireloomError("it has changed since that run. Run the graph again first.")
        return entry.value


def capture(runtime: Runtime, plan: Plan, run: int, name: str) -> dict[str, Any]:
    """The case, as data for the key `tests`. Its recording is saved beside the graph's file.

    The run is gone through again from its journal, so no model is called and no effect repeated.
    """
    if plan.scope.file is None:
        raise WireloomError("Save the graph first: a case's recording is kept beside it.")
    with contextlib.closing(Store()) as store:
        _, inputs, options = snapshot.restore(read_start(store, run), run)
        steps = read_steps(store, run)
    if options.targets or options.given or options.sample:
        raise WireloomError("That run left out a part. Run the whole graph, with nothing pinned.")
    path, answers = recording_path(plan.scope.file, name), {}
    recording = Recording(
        path, Mode.RECORD, {"<out>": options.out.absolute(), "<graph>": plan.folder}
    )

    async def tape(at: str, request: Any, work: Callable[[], Awaitable[Any]]) -> Any:
        value = await recording(at, request, work)
        if request[0] == QUESTION:
            answers[at] = value
        return value

    again = replace(options, ledger=_NothingNew(), recorded=steps, tape=tape)
    replayed = runtime.start(plan, inputs, options=again)
    replayed.park()
    outputs = comparable(replayed.future.result().result())
    if recording.live:
        recording.save()

    def kept(value: Image | File | bytes) -> str:
        """A file's path from the graph. What is in no file yet goes beside the recording."""
        file = as_file(value, path.with_suffix(""))
        return (
            file.relative_to(plan.folder) if file.is_relative_to(plan.folder) else file
        ).as_posix()

    case = {
        "inputs": to_json({**plan.defaults, **plan.accept(inputs)}, kept),
        "answers": answers,
        "expect": {port: {"equals": value} for port, value in outputs.items()},
    }
    return {key: value for key, value in json.loads(mask(json.dumps(case))).items() if value}
