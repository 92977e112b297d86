import asyncio
import threading

import pytest

import wireloom
from support.graphs import proc, write
from wireloom import history

DOUBLE = {
    "inputs": {"self": "int"},
    "nodes": {"a": proc("def f(self: int): return 8 // self", wires={"self": "inputs.self"})},
    "outputs": {"n": "a.result"},
}


def test_run_and_arun_work_inside_a_running_loop():
    agent = wireloom.load(write(DOUBLE))

    async def cell():
        return [agent.run(self=1), *await asyncio.gather(agent.arun(self=2), agent.arun(self="4"))]

    assert asyncio.run(cell()) == [{"n": 8}, {"n": 4}, {"n": 2}]


def test_errors_say_what_is_wrong():
    agent = wireloom.load(write(DOUBLE))
    with pytest.raises(wireloom.InputError, match=r"needs the input 'self' \(int\)"):
        agent.run()
    with pytest.raises(wireloom.RunFailed, match="node 'a': ZeroDivisionError"):
        agent.run(self=0)
    with pytest.raises(wireloom.GraphError, match=r"graph.json:1: node 'a'"):
        wireloom.load(write({"nodes": {"a": {"type": "nothing"}}}))


def test_failures_that_pass_are_not_silent():
    agent = wireloom.load(write({"nodes": {"a": proc("def f(): 1 / 0", on_error="skip")}}))
    with pytest.warns(UserWarning, match="let 1 failure pass"):
        agent.run()


def test_cancelling_arun_stops_the_run():
    began, ended = threading.Event(), threading.Event()

    def listen(event):
        (ended if type(event).__name__ == "Ended" and not event.at else began).set()

    agent = wireloom.load(
        write({"nodes": {"a": proc("def f():\n    while True: pass")}}), on_event=listen
    )

    async def cell():
        task = asyncio.create_task(agent.arun())
        await asyncio.to_thread(began.wait)
        task.cancel()

    asyncio.run(cell())
    assert ended.wait(60) and history.runs()[0].status == "stopped"


def test_a_listener_that_raises_fails_the_run_and_does_not_hang_it():
    def listen(event):
        if type(event).__name__ == "Log":
            raise ValueError("my mistake")

    agent = wireloom.load(write({"nodes": {"a": proc("def f(): print(1)")}}), on_event=listen)
    with pytest.raises(wireloom.RunFailed, match="my mistake"):
        agent.run()
