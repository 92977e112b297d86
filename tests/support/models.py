"""One-node graphs for the model nodes, and the real servers that scripts/test starts."""

import os
import queue

import pytest

from support.graphs import start, watch
from wireloom import history
from wireloom.runtime import shared_runtime
from wireloom.settings import make_home, settings_file

LLM_OUTPUTS = ("text", "data", "thinking", "messages", "usage")


def llm(prompt="hello", settings=None, **values):
    """`settings` are the node's own keys, such as `retry`."""
    node = {"type": "llm", "with": {"prompt": prompt, **values}, **(settings or {})}
    return {"nodes": {"ask": node}, "outputs": {port: f"ask.{port}" for port in LLM_OUTPUTS}}


def painter(prompt="a lighthouse", settings=None, **values):
    node = {"type": "image", "with": {"prompt": prompt, **values}, **(settings or {})}
    return {"nodes": {"paint": node}, "outputs": {"image": "paint.image", "seed": "paint.seed"}}


def answer(*arguments, **values):
    return watch(llm(*arguments, **values)).outputs


def failure(*arguments, **values):
    return watch(llm(*arguments, **values)).message


def set_limits(**limits):
    make_home()
    with settings_file().open("a") as file:
        file.write("\n[limits]\n" + "".join(f"{name} = {v}\n" for name, v in limits.items()))


def ask_service(connection, question):
    """As the editor does, outside any run."""
    asking = shared_runtime().ask(lambda it: question(it.service(it.connection(connection))))
    return asking.result()


class Following:
    """A run that is going on."""

    def __init__(self, graph):
        self._events = queue.SimpleQueue()
        self.run = start(graph, self._events.put)
        self.run.future.add_done_callback(lambda _: self._events.put(None))

    def until(self, kind, condition=lambda event: True):
        while not (isinstance(event := self._events.get(timeout=120), kind) and condition(event)):
            assert event is not None, f"the run ended first: {self.run.future.result()}"
        return event

    def stop(self):
        self.run.stop()
        return self.run.future.result()

    @property
    def outputs(self):
        return self.run.future.result().result()


def real_server(variable):
    return os.environ.get(variable) or pytest.skip(f"no {variable}: run scripts/test")


def held_to(body):
    """The schema that a request holds its reply to, on either kind of server."""
    return body.get("format") or body.get("response_format", {}).get("json_schema", {}).get(
        "schema"
    )


def resumed(listener=None):
    """The last unfinished run, going again."""
    _, plan, inputs, options, _ = history.resumable()
    return shared_runtime().start(plan, inputs, listener, options)
