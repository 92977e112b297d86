"""Writing graphs, and running them from Python and from the command line."""

import json
import subprocess
import sys
import textwrap
from pathlib import Path
from typing import NamedTuple

from wireloom.events import RunState
from wireloom.plan import plan_file
from wireloom.runtime import Options, Outcome, shared_runtime

WIRELOOM = [sys.executable, "-m", "wireloom"]


def write(graph, name=None):
    """Save YAML text or a dict in the working folder. `wireloom: 1` is added if it is missing."""
    if isinstance(graph, Path):
        return graph
    if isinstance(graph, dict):
        name, text = name or "graph.json", json.dumps({"wireloom": 1, **graph})
    else:
        name, text = name or "graph.yaml", textwrap.dedent(graph).lstrip("\n")
        text = text if "wireloom:" in text else f"wireloom: 1\n{text}"
    path = Path(name).absolute()
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
    return path


def proc(code, **keys):
    """A proc node as data. Pass wires as `wires` and literals as `values`."""
    keys = {{"wires": "from", "values": "with"}.get(key, key): value for key, value in keys.items()}
    return {"type": "proc", "code": textwrap.dedent(code).lstrip("\n"), **keys}


class Watched(NamedTuple):
    outcome: Outcome
    events: list
    states: dict

    @property
    def outputs(self):
        return self.outcome.result()

    @property
    def message(self):
        """Of the only failure."""
        (failure,) = self.outcome.failures
        return str(failure)


def start(graph, listener=None, options=None, **inputs):
    return shared_runtime().start(plan_file(write(graph)), inputs, listener, options or Options())


def watch(graph, options=None, **inputs):
    """Run to the end, keeping the events and the state at each address. It does not raise."""
    events, state = [], RunState()
    outcome = start(graph, events.append, options, **inputs).future.result()
    for event in events:
        state.apply(event)
    return Watched(outcome, events, state.states)


def run(graph, **inputs):
    """The outputs; raises RunFailed or GraphError."""
    return start(graph, **inputs).future.result().result()


def faults(graph):
    return [str(fault) for fault in plan_file(write(graph)).faults]


def cli(*arguments, stdin="", **options):
    command = [*WIRELOOM, *map(str, arguments)]
    return subprocess.run(command, input=stdin, capture_output=True, encoding="utf-8", **options)
