"""A node as a value: who may supply what, what flows on, and what resume repeats."""

import json
from pathlib import Path

import pytest

from support.graphs import cli, faults, proc, run, start, watch, write
from wireloom import history
from wireloom.events import Paused, Status
from wireloom.plan import ancestors, generations, plan_file
from wireloom.runtime import Options, shared_runtime

LOOKUP = proc(
    '''
    def lookup(city: str, unit: str = "km", secret: str = "") -> str:
        """Find a city."""
        with open("calls", "a") as log:
            print(city, file=log)
        if city == "Atlantis":
            raise ValueError("it sank")
        return f"{city} in {unit}{secret}"
    ''',
    values={"secret": "!"},
)


def using(body, tool=LOOKUP, **keys):
    caller = proc(f"def use(tool):\n    {body}", wires={"tool": "lookup.call"}, **keys)
    return {
        "nodes": {"lookup": tool, "use": caller},
        "outputs": {"said": "use.result", "last": "lookup.result"},
    }


def calls():
    return Path("calls").read_text().split()


def resume():
    _, plan, inputs, options, _ = history.resumable()
    return shared_runtime().start(plan, inputs, None, options).future.result().result()


def test_a_called_node_runs_only_when_called_and_its_last_success_flows_on():
    body = """first = tool("Oslo"), tool(city="Rome")
    try:
        tool("Atlantis")
    except Exception as error:
        return [*first, str(error), tool.name, tool.help]"""
    seen = watch(using(body))
    failure = "calling 'lookup': ValueError: it sank (line 6 of its code)"
    assert seen.outputs == {
        "said": ["Oslo in km!", "Rome in km!", failure, "lookup", "Find a city."],
        "last": "Rome in km!",
    }
    made = seen.states["lookup"].invocations
    assert [one.at for one in made] == [f"use[call {n}]" for n in (1, 2, 3)]
    assert [one.status for one in made] == [Status.DONE, Status.DONE, Status.FAILED]


def test_a_node_that_nobody_calls_is_skipped():
    assert run(using("return 1")) == {"said": 1, "last": None}
    assert not Path("calls").exists()


@pytest.mark.parametrize(
    ("call", "reason"),
    [
        ("tool(city='Oslo', secret='?')", "a caller cannot give it 'secret'"),
        ("tool(city='Oslo', unit='mi')", "a caller cannot give it 'unit'"),
        ("tool()", "it needs the argument 'city'"),
    ],
)
def test_a_caller_supplies_only_what_is_open(call, reason):
    assert reason in watch(using(f"return {call}")).message
    assert not Path("calls").exists()


def test_expose_opens_an_input_and_keeps_its_value_as_the_default():
    graph = using("return [tool('A'), tool('B', secret='?')]", LOOKUP | {"expose": ["secret"]})
    assert run(graph)["said"] == ["A in km!", "B in km?"]


def test_an_argument_is_wired_text_so_it_is_never_expanded():
    tool = {"type": "template", "with": {"template": "{{a}} {{b}}", "b": "kept"}}
    graph = using("return tool('{{b}}')", tool) | {"outputs": {"said": "use.result"}}
    assert run(graph) == {"said": "{{b}} kept"}


def test_when_takes_a_tool_out_of_the_list():
    count = proc("def n(tools: list): return [t.name for t in tools]")
    graph = {
        "inputs": {"allow": {"type": "bool"}},
        "nodes": {
            "a": LOOKUP | {"when": "inputs.allow"},
            "b": LOOKUP,
            "n": count | {"from": {"tools": ["a.call", "b.call"]}},
        },
        "outputs": {"names": "n.result"},
    }
    assert run(graph, allow=False) == {"names": ["b"]}
    assert run(graph, allow=True) == {"names": ["a", "b"]}


def test_the_last_call_does_not_depend_on_which_item_ends_last():
    use = proc(
        "import time\ndef use(tool, n: int):\n    time.sleep(0.3 / n)\n    return tool(str(n))",
        wires={"tool": "lookup.call"},
        values={"n": [1, 2, 3]},
        each="n",
    )
    graph = {"nodes": {"lookup": LOOKUP, "use": use}, "outputs": {"last": "lookup.result"}}
    assert run(graph) == {"last": "3 in km!"}


def test_threads_of_a_proc_call_at_the_same_time():
    meet = proc("""
        import pathlib, time
        def meet(me: str) -> str:
            pathlib.Path(me).touch()
            while len(list(pathlib.Path().glob("t?"))) < 3:
                time.sleep(0.01)
            return me
    """)
    body = """from concurrent.futures import ThreadPoolExecutor as Pool
    return list(Pool(3).map(tool, ["t1", "t2", "t3"]))"""
    assert run(using(body, meet))["said"] == ["t1", "t2", "t3"]


def test_callers_cannot_use_up_the_workers_that_their_callees_need(home):
    (home / "settings.toml").write_text("[limits]\nproc_workers = 1\n")
    middle = proc("def m(tool, x: str): return tool(x)", wires={"tool": "lookup.call"})
    top = proc(
        "def t(tool, x: str): return tool(x)",
        wires={"tool": "middle.call"},
        values={"x": list("abc")},
        each="x",
    )
    graph = {
        "nodes": {"lookup": LOOKUP, "middle": middle, "top": top},
        "outputs": {"all": "top.result", "last": "lookup.result"},
    }
    assert run(graph) == {"all": [f"{x} in km!" for x in "abc"], "last": "c in km!"}


def test_endless_calls_of_oneself_meet_the_nesting_limit(home):
    (home / "settings.toml").write_text("[limits]\nnesting = 3\n")
    again = proc("def again(me): return me(me)")
    assert "nested 4 deep" in watch(using("return tool(tool)", again)).message


def test_an_agent_is_called_and_can_hand_out_a_call_of_its_own():
    box = {"nodes": {"lookup": LOOKUP}, "outputs": {"tool": "lookup.call"}}
    hello = {
        "inputs": {"name": "text"},
        "nodes": {
            "t": {
                "type": "template",
                "with": {"template": "Hi {{n}}"},
                "from": {"n": "inputs.name"},
            }
        },
        "outputs": {"text": "t.text"},
    }
    use = proc("def use(a, b): return b(a('Oslo'))", wires={"a": "box.tool", "b": "hello.call"})
    graph = {
        "agents": {"box": box, "hello": hello},
        "nodes": {"box": {"type": "agents.box"}, "hello": {"type": "agents.hello"}, "use": use},
        "outputs": {"said": "use.result"},
    }
    assert run(graph) == {"said": "Hi Oslo in km!"}


def test_outputs_wait_for_those_that_a_call_is_passed_on_to():
    graph = using("return tool('Oslo')")
    graph["nodes"]["use"] = proc(
        "def use(tool: 'Call'): return tool('Oslo')", wires={"tool": "pick.value"}
    )
    graph["nodes"]["pick"] = {"type": "first", "from": {"values": ["lookup.call"]}}
    assert run(graph)["last"] == "Oslo in km!"


def test_resume_repeats_no_call_and_keeps_the_failures_that_the_caller_got_past():
    body = """try:
        tool("Atlantis")
    except Exception:
        return tool("Oslo")"""
    graph = using(body)
    graph["nodes"]["gate"] = proc("def g(x): return open('go').read()", wires={"x": "use.result"})
    assert watch(graph).outcome.status is Status.FAILED
    Path("go").touch()
    assert resume() == {"said": "Oslo in km!", "last": "Oslo in km!"}
    assert calls() == ["Atlantis", "Oslo"]


def test_resume_tries_again_a_call_that_failed_its_caller():
    flaky = proc("def f(name: str): return open(name).read()")
    assert "FileNotFoundError" in watch(using("return tool('late')", flaky)).message
    Path("late").write_text("here")
    assert resume() == {"said": "here", "last": "here"}


def test_a_breakpoint_on_a_called_node_pauses_each_call():
    def listen(event):
        if type(event) is Paused:
            paused.append(event.at)
            started.proceed(event.at, {"city": "Bern"})

    paused = []
    started = start(using("return tool('Oslo')"), listen, Options(breakpoints={"lookup"}))
    assert started.future.result().result()["said"] == "Bern in km!"
    assert paused == ["use[call 1]"]


def test_run_to_a_called_node_runs_its_callers():
    graph = using("return tool('Oslo')")
    assert watch(graph, Options(targets=["lookup"])).outputs["last"] == "Oslo in km!"
    model = plan_file(write(graph)).graph
    assert ancestors(model, ["lookup.call"]) == {"lookup"}
    assert generations(model) == [["lookup"], ["use"]]


def test_check_explains_a_caller_that_needs_the_outputs_of_its_callee():
    graph = using("return 1")
    graph["nodes"]["use"] = proc(
        "def use(tool, x): pass", wires={"tool": "lookup.call", "x": "lookup.result"}
    )
    (fault,) = faults(graph)
    assert "'lookup' has outputs only once all that can call it are done" in fault


def test_check_refuses_a_call_as_text_and_an_output_named_call():
    text = {"type": "template", "from": {"template": "lookup.call"}}
    found = faults({"nodes": {"lookup": LOOKUP, "t": text}, "outputs": {"call": "t.text"}})
    assert len(found) == 2
    assert any("call can never fit" in fault for fault in found)
    assert any("every node has an output 'call'" in fault for fault in found)


def test_approval_shows_the_arguments_and_a_refusal_reaches_the_caller():
    body = """said = [tool("Oslo")]
    try:
        tool("Rome")
    except Exception as error:
        return [*said, str(error)]"""
    path = write(using(body, LOOKUP | {"approve": True}))
    done = cli("run", path, "--json", stdin="maybe\ny\nno\n")
    assert "Run 'lookup'?\nsecret: !\ncity: Oslo" in done.stderr
    assert "Answer yes or no." in done.stderr
    declined = "calling 'lookup': it was skipped: a person declined it."
    assert json.loads(done.stdout)["said"] == ["Oslo in km!", declined]
    assert calls() == ["Oslo"]
