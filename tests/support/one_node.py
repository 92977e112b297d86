"""Running a single node through the engine."""

import pytest

import wireloom
from support.graphs import write
from wireloom.errors import RunFailed


def call(kind, output, typed=None, **wired):
    """One output of a node, or a dict of several. `typed` is its `with`; the rest are wires."""
    ports = [output] if isinstance(output, str) else output
    node = {
        "type": kind,
        "with": typed or {},
        "from": {name: f"inputs.{name}" for name in wired},
    }
    graph = {
        "inputs": {name: {"type": "any"} for name in wired},
        "nodes": {"it": node},
        "outputs": {port: f"it.{port}" for port in ports},
    }
    outputs = wireloom.load(write(graph, ".graph.json")).run(**wired)
    return outputs[output] if isinstance(output, str) else outputs


def failure(kind, typed=None, **wired):
    """The message with which the node fails."""
    with pytest.raises(RunFailed) as caught:
        call(kind, [], typed, **wired)
    assert "Traceback" not in str(caught.value)
    return str(caught.value)


def set_limits(home, **limits):
    lines = [f"{name} = {value}" for name, value in limits.items()]
    (home / "settings.toml").write_text("\n".join(["[limits]", *lines]))
