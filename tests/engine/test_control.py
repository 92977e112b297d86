import time
from pathlib import Path

import pytest

from support.graphs import proc, run, start, watch
from wireloom.errors import RunFailed
from wireloom.events import Log, Status
from wireloom.run import control
from wireloom.runtime import Options

MEET = """
    import pathlib, time
    def meet(me: str, other: str):
        pathlib.Path(me).touch()
        while not pathlib.Path(other).exists():
            time.sleep(0.01)
        return me
"""
FLAKY = """
    import os
    def flaky(fails: int, name: str = "tries"):
        with open(name, "a") as file:
            file.write("x")
        if os.path.getsize(name) <= fails:
            raise ValueError(f"try {os.path.getsize(name)}")
        return os.path.getsize(name)
"""


@pytest.fixture(autouse=True)
def quick_back_off(monkeypatch):
    monkeypatch.setattr(control, "FIRST_BACK_OFF", 0.001)


def same(value=None, **keys):
    return proc("def f(x): return x", **({"values": {"x": value}} | keys))


def one(node, *ports):
    outputs = {port: f"a.{port}" for port in ports or ["result"]}
    return {"nodes": {"a": node}, "outputs": outputs}


def test_a_node_starts_when_its_own_parents_are_done():
    """`slow` ends only after `second`, which is a layer later."""
    nodes = {
        "slow": proc(MEET, values={"me": "slow", "other": "second"}, timeout=30),
        "first": same("second"),
        "second": proc(MEET, values={"other": "slow"}, wires={"me": "first.result"}),
    }
    assert run({"nodes": nodes, "outputs": {"x": "slow.result"}}) == {"x": "slow"}


def test_a_failure_stops_its_descendants_only():
    nodes = {
        "bad": proc("def f(): 1 / 0"),
        "child": same(wires={"x": "bad.result"}),
        "waits": same(1, after=["child"]),
        "other": proc("import time\ndef f():\n    time.sleep(0.2)\n    return 5"),
    }
    watched = watch({"nodes": nodes, "outputs": {"a": "child.result", "b": "other.result"}})
    assert [watched.states[name].status for name in nodes] == [
        "failed",
        "not run",
        "not run",
        "done",
    ]
    with pytest.raises(RunFailed, match="node 'bad': ZeroDivisionError") as failed:
        watched.outcome.result()
    assert failed.value.outputs == {"b": 5}


@pytest.mark.parametrize("value", ["", 0, False, [], None])
def test_empty_values_are_not_skips(value):
    nodes = {"a": same(value), "b": proc("def f(x): return [x]", wires={"x": "a.result"})}
    assert run({"nodes": nodes, "outputs": {"b": "b.result"}}) == {"b": [value]}


@pytest.mark.parametrize(("flag", "expected"), [(True, "long"), (False, "short")])
def test_exclusive_branches_join_once(flag, expected):
    nodes = {
        "one": same("long", when="inputs.flag"),
        "two": same(wires={"x": "one.result"}),
        "other": same("short", unless="inputs.flag"),
        "join": {"type": "first", "from": {"values": ["two.result", "other.result"]}},
    }
    watched = watch(
        {"inputs": {"flag": "bool"}, "nodes": nodes, "outputs": {"x": "join.value"}}, flag=flag
    )
    assert watched.outputs == {"x": expected}
    assert len([event for event in watched.events if event.at == "join"]) == 1


def test_when_compares_and_refuses_text_as_a_truth():
    graph = """
        inputs: {x: any}
        nodes:
          no: {type: template, with: {template: a}, when: {inputs.x: no}}
          one: {type: template, with: {template: b}, when: {inputs.x: 1}}
        outputs: {no: no.text, one: one.text}
    """
    assert run(graph, x="no") == {"no": "a", "one": None}
    assert run(graph, x=1) == {"no": None, "one": "b"}
    assert run(graph, x=True) == {"no": None, "one": None}
    nodes = {"a": same("no"), "b": same(1, when="a.result")}
    assert "needs true or false, but a.result is the text 'no'" in watch({"nodes": nodes}).message


def test_when_guards_a_path_that_is_not_there():
    nodes = {
        "a": same({"found": False, "items": []}),
        "b": same(wires={"x": "a.result.items.0"}, when="a.result.found"),
    }
    assert run({"nodes": nodes, "outputs": {"b": "b.result"}}) == {"b": None}


def test_each_is_concurrent_and_keeps_input_order():
    """Each item can end only after the next has begun."""
    values = {"me": ["a", "b", "c"], "other": ["b", "c", "c"]}
    assert run(one(proc(MEET, values=values, each=["me", "other"], timeout=30))) == {
        "result": ["a", "b", "c"]
    }


def test_each_and_grid_shapes():
    def pairs(key, x, y):
        node = proc(
            "def f(x, y): return [x, y]",
            wires={"x": "inputs.x", "y": "inputs.y"},
            **{key: ["x", "y"]},
        )
        return watch({"inputs": {"x": "any", "y": "any"}, **one(node)}, x=x, y=y)

    assert pairs("grid", [1, 2], ["a", "b"]).outputs["result"] == [
        [1, "a"],
        [1, "b"],
        [2, "a"],
        [2, "b"],
    ]
    assert pairs("each", [], []).outputs["result"] == []
    assert "'x' has 2, 'y' has 1" in pairs("each", [1, 2], [3]).message
    assert "needs a list in 'x', not the text 'ab'" in pairs("each", "ab", [1, 2]).message
    assert (
        "1,002,001 items; the limit is 1,000,000" in pairs("grid", [0] * 1001, [0] * 1001).message
    )


def test_items_in_flight_are_bounded(home):
    (home / "settings.toml").write_text("[limits]\nitems_in_flight = 3\n")
    events = watch(one(same(list(range(20)), each=["x"]))).events
    open_items = most = 0
    for event in events:
        if "[" in event.at:
            open_items += {"Started": 1, "Finished": -1}.get(type(event).__name__, 0)
            most = max(most, open_items)
    assert most == 3


def test_a_skipped_item_keeps_its_place():
    nodes = {
        "a": proc("def f(x): return 6 // x", values={"x": [1, 0, 3]}, each=["x"], on_error="skip"),
        "b": proc(
            "def f(x, y): return x + y",
            values={"y": [10, 20, 30]},
            wires={"x": "a.result"},
            each=["x", "y"],
        ),
        "whole": proc("def f(x): return repr(x)", wires={"x": "b.result"}),
    }
    watched = watch(
        {"nodes": nodes, "outputs": {"b": "b.result", "whole": "whole.result", "why": "a.error"}}
    )
    assert watched.outputs["b"] == [16, None, 32]
    assert watched.outputs["whole"] == "[16, None, 32]"
    assert [why and why[:17] for why in watched.outputs["why"]] == [None, "ZeroDivisionError", None]
    assert [failure.at for failure in watched.outcome.passed] == ["a[1]"]
    assert watched.states["b[1]"].status is Status.SKIPPED


def test_one_failed_item_lets_the_others_finish():
    watched = watch(one(proc("def f(x): return 6 // x", values={"x": [0, 1, 2]}, each=["x"])))
    assert watched.message.startswith("node 'a[0]'")
    assert watched.states["a[2]"].outputs == {"result": 3}


def test_repeat_and_carry():
    def counting(**repeat):
        code = "def f(n: int): return {'n': n + 1, 'enough': n >= 2}"
        return watch(
            one(
                proc(code, values={"n": 0}, repeat=repeat, carry={"n": "result.n"}),
                "result",
                "rounds",
            )
        )

    assert counting(max=9, until="result.enough").outputs == {
        "result": {"n": 3, "enough": True},
        "rounds": 3,
    }
    assert "still not true after 2 rounds" in counting(max=2, until="result.enough").message
    assert counting(max=2, until="result.enough", or_last=True).outputs["rounds"] == 2
    assert counting(max=5).outputs["result"]["n"] == 5


def test_carry_under_each_goes_in_order_and_is_not_expanded():
    node = {
        "type": "template",
        "with": {"template": "{{so_far}}{{x}}", "x": ["{{x}}", "b", "c"], "so_far": ">"},
        "each": ["x"],
        "carry": {"so_far": "text"},
    }
    assert run(one(node, "text")) == {"text": [">{{x}}", ">{{x}}b", ">{{x}}bc"]}


def test_retry():
    assert run(one(proc(FLAKY, values={"fails": 2}, retry=2))) == {"result": 3}
    watched = watch(one(proc(FLAKY, values={"fails": 9, "name": "more"}, retry=1)))
    assert watched.message.startswith("node 'a[try 2]': ValueError: try 2")
    assert "Try 1 of 2 failed: ValueError: try 1" in watched.states["a"].log


def test_timeout_ends_a_whole_agent():
    spin = {"nodes": {"spin": proc("def f():\n    while True: pass")}}
    watched = watch(
        {"nodes": {"a": {"type": "agents.spin", "timeout": 0.3}}, "agents": {"spin": spin}}
    )
    assert watched.message == "node 'a': it ran past its timeout of 0.3 s."
    assert watched.states["a/spin"].status is Status.STOPPED


def test_time_in_a_queue_does_not_count(home):
    (home / "settings.toml").write_text("[limits]\nproc_workers = 1\n")
    nap = proc("import time\ndef f(x): time.sleep(x)", wires={"x": "inputs.x"})
    agents = {
        "nap": {
            "inputs": {"x": "float"},
            "nodes": {"nap": nap},
            "outputs": {"result": "nap.result"},
        }
    }
    node = {"type": "agents.nap", "with": {"x": [0.2] * 15}, "each": ["x"], "timeout": 2}
    assert run({**one(node), "agents": agents}) == {"result": [None] * 15}


def test_stop_ends_the_run_and_starts_nothing_more():
    nodes = {
        "a": proc("import time\ndef f():\n    print('up')\n    time.sleep(600)"),
        "b": proc("def f(): open('ran', 'w')", after=["a"]),
    }
    running = start({"nodes": nodes}, lambda event: type(event) is Log and running.stop())
    assert running.future.result(60).status is Status.STOPPED
    assert not Path("ran").exists()


def test_a_bypassed_node_passes_its_input_on():
    nodes = {"a": same("x"), "b": proc("def f(x): 1 / 0", wires={"x": "a.result"}, bypass=True)}
    assert run({"nodes": nodes, "outputs": {"b": "b.result"}}) == {"b": "x"}


def test_running_part_of_a_graph():
    nodes = {
        "a": proc("def f(): 1 / 0"),
        "b": same(wires={"x": "a.result"}, each=["x"]),
        "c": proc("def f(): 1 / 0", after=["b"]),
    }
    options = Options(targets=["b"], given={"a": {"result": [1, 2, 3]}}, sample=2)
    assert watch({"nodes": nodes, "outputs": {"b": "b.result"}}, options).outputs == {"b": [1, 2]}


def test_a_breakpoint_lets_inputs_be_changed():
    def listen(event):
        if type(event).__name__ == "Paused":
            time.sleep(0.05)
            running.proceed(event.at, {"x": event.inputs["x"] + 1})

    running = start(one(same(1)), listen, Options(breakpoints={"a"}))
    assert running.future.result(60).outputs == {"result": 2}


def test_first_passes_over_skipped_items():
    graph = """
        nodes:
          big: {type: compare, each: value, with: {value: [1, 20, 30], test: is at least, other: 9}}
          say:
            type: template
            each: n
            when: big.result
            with: {template: "{{n}}", n: [1, 20, 30]}
          pick: {type: first, from: {values: say.text}}
        outputs: {value: pick.value}
    """
    assert run(graph) == {"value": "20"}
