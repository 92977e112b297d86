"""A model and its tools."""

import json
import subprocess
import threading
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import wireloom
from support.graphs import WIRELOOM, cli, proc, run, watch, write
from support.models import held_to, llm, resumed, set_limits
from support.servers import DROP, Calling, Error, Raw, Status, Thinking
from wireloom.errors import RunFailed
from wireloom.settings import set_default
from wireloom.values import Table
from wireloom_nodes.llm.tool import result_text
from wireloom_nodes.llm.written_calls import is_attempted_call, written_calls

LOOKUP = proc(
    '''
    def lookup(city: str, unit: str = "km") -> str:
        """Find a city.

        Args:
            city: Its name.
        """
        with open("calls", "a") as log:
            print(city, file=log)
        if city == "Atlantis":
            raise ValueError("it sank")
        return f"{city} is 5 {unit} away"
    '''
)
CLOCK = proc("def clock() -> str: return 'noon'")
OSLO = [Calling("lookup", {"city": "Oslo"})]
ATLANTIS = [Calling("lookup", {"city": "Atlantis"})]


def with_tools(tools=None, **values):
    tools = tools or {"lookup": LOOKUP}
    graph = llm("How far?", {"from": {"tools": [f"{name}.call" for name in tools]}}, **values)
    graph["nodes"] |= tools
    graph["outputs"] |= {"found": "lookup.result"} if "lookup" in tools else {}
    return graph


def made():
    return Path("calls").read_text().split() if Path("calls").exists() else []


def test_a_tool_is_offered_called_and_its_real_result_flows_on(server):
    server.say([Thinking("Look."), *OSLO], [Thinking("Tell."), "Not far."])
    outputs = run(with_tools())
    assert (outputs["text"], outputs["found"]) == ("Not far.", "Oslo is 5 km away")
    assert (outputs["thinking"], outputs["usage"]["calls"]) == ("Look.\n\nTell.", 2)
    offer = server.chats[0]["tools"][0]["function"]
    assert (offer["name"], offer["description"]) == ("lookup", "Find a city.")
    assert offer["parameters"]["properties"] == {
        "city": {"type": "string", "description": "Its name."}
    }
    _, call, result = server.chats[1]["messages"]
    assert result["tool_call_id"] == call["tool_calls"][0]["id"]
    assert (result["role"], result["content"]) == ("tool", "Oslo is 5 km away")
    assert [one["role"] for one in outputs["messages"]] == [
        "user",
        "assistant",
        "tool",
        "assistant",
    ]


def test_a_conversation_with_calls_can_go_on_with_a_model_that_has_no_tools(ollama):
    ollama.install("handy", capabilities=("completion", "tools"))
    ollama.say(OSLO, "Not far.")
    earlier = run(with_tools(model="handy"))["messages"]
    run(llm("And?", messages=earlier, model="tiny"))
    assert ollama.chats[-1]["messages"][1] == {
        "role": "user",
        "content": 'The tool lookup({"city": "Oslo"}) gave this:\nOslo is 5 km away',
    }


def test_several_calls_in_one_reply_run_in_order(server):
    server.say([*OSLO, Calling("lookup", {"city": "Rome", "unit": None})], "Both.")
    assert run(with_tools({"lookup": LOOKUP | {"expose": ["unit"]}}))["text"] == "Both."
    assert made() == ["Oslo", "Rome"]


def test_a_tool_that_is_not_needed_is_not_called(server):
    server.say("Hello.")
    assert run(with_tools())["found"] is None
    assert len(server.chats) == 1


def test_must_call_holds_for_a_model_that_answers_in_prose(server):
    server.say("It is about 9 km.", '{"city": "Oslo"}', "5 km.")
    watched = watch(with_tools(must_call="lookup"))
    assert (watched.outputs["text"], made()) == ("5 km.", ["Oslo"])
    assert held_to(server.chats[1])["required"] == ["city"]
    assert "tools" not in server.chats[1]
    assert watched.states["ask"].text == "5 km."


def test_must_call_holds_for_a_model_with_no_tool_support(ollama):
    ollama.say('{"city": "Oslo"}', "5 km.")
    assert run(with_tools(must_call="lookup"))["text"] == "5 km."
    assert not any("tools" in body for body in ollama.chats)
    assert "Oslo is 5 km away" in ollama.prompts[1]


def test_a_model_with_no_tool_support_chooses_from_a_list(ollama):
    choose = ['{"choice": "clock"}', '{"choice": "lookup"}', '{"city": "Oslo"}']
    ollama.say(*choose, '{"choice": "none"}', "Done.")
    outputs = run(with_tools({"lookup": LOOKUP, "clock": CLOCK}))
    results = [one["content"] for one in outputs["messages"] if one["role"] == "tool"]
    assert (results, outputs["text"]) == (["noon", "Oslo is 5 km away"], "Done.")
    assert held_to(ollama.chats[0])["properties"]["choice"]["enum"] == ["lookup", "clock", "none"]


@pytest.mark.parametrize("how", ["refuses", "drops"])
def test_an_openai_server_without_tools_is_noticed(openai, how):
    set_default("chat", "hosted")
    if how == "refuses":
        openai.say(Status(500, "tools param requires --jinja flag"))
    else:
        openai.routes["/v1/models"] = {"data": [{"id": "served", "owned_by": "llamacpp"}]}
        openai.routes["/props"] = {"chat_template_caps": {"supports_tools": False}}
    openai.say('{"choice": "lookup"}', '{"city": "Oslo"}', "5 km.")
    assert run(with_tools(max_rounds=1))["text"] == "5 km."
    assert sum("tools" in body for body in openai.chats) == (how == "refuses")


def test_another_tool_does_not_meet_must_call(server):
    server.say([Calling("clock", {})], "Noon.", '{"choice": "none"}', '{"city": "Oslo"}')
    graph = with_tools({"lookup": LOOKUP, "clock": CLOCK}, must_call="lookup")
    graph["nodes"]["ask"]["with"]["answer_with_result"] = True
    assert run(graph)["text"] == "Oslo is 5 km away"


def test_a_required_tool_with_no_arguments_costs_no_model_call(server):
    server.say("It is noon.")
    outputs = run(with_tools({"clock": CLOCK}, must_call="clock"))
    assert (outputs["text"], server.prompts) == ("It is noon.", ["noon"])


def test_must_call_names_one_of_the_tools(ollama):
    assert "Did you mean 'lookup'?" in watch(with_tools(must_call="lokup")).message
    assert "Wire that node's `call`" in watch(llm(must_call="lookup")).message


@pytest.mark.parametrize(
    ("mistake", "told"),
    [
        (ATLANTIS, "it sank"),
        ([Calling("lookup", {"city": "Rome", "unit": "mi"})], "cannot give it 'unit'"),
        ([Calling("lookup", {})], "needs the argument 'city'"),
        ([Calling("lookop", {})], "Did you mean 'lookup'?"),
        ([Calling("lookup", '{"city": "Ro')], "must be a JSON object"),
    ],
)
def test_an_error_goes_back_to_the_model(server, mistake, told):
    server.say(mistake, OSLO, "There.")
    assert run(with_tools(must_call="lookup"))["found"] == "Oslo is 5 km away"
    assert told in server.prompts[1]
    assert "Rome" not in made()


def test_errors_are_bounded_and_resume_lets_the_model_try_again(server):
    server.answer = lambda _: ATLANTIS
    message = watch(with_tools(must_call="lookup", repairs=1)).message
    assert "its call of 'lookup' still failed at try 2: ValueError: it sank" in message
    server.say(OSLO, "There.")
    assert resumed().future.result().result()["text"] == "There."
    assert len(server.chats) == 4


def test_tools_are_called_and_then_the_answer_fits_the_schema(server):
    server.say(OSLO, "It is 5 km away.", '{"km": 5}')
    assert run(with_tools(schema={"km": "int"}))["data"] == {"km": 5}
    assert [("tools" in body, bool(held_to(body))) for body in server.chats] == [
        (True, False),
        (True, False),
        (False, True),
    ]


@pytest.mark.parametrize(
    "written",
    [
        '<tool_call>\n{"name": "lookup", "arguments": {"city": "Oslo"}}\n</tool_call>',
        '[TOOL_CALLS][{"name": "lookup", "arguments": "{\\"city\\": \\"Oslo\\"}"}]',
        '```json\n{"name": "lookup", "parameters": {"city": "Oslo"}}\n```',
    ],
)
def test_a_call_written_as_text_is_recovered(server, written):
    server.say(written, "There.")
    assert (run(with_tools())["text"], made()) == ("There.", ["Oslo"])


@pytest.mark.parametrize(
    "broken",
    [
        '<tool_call>{"name": "lookup", "arguments": {"city": Oslo',
        'lookup(city="Oslo")',
        'I will call {"name": "lookup", "arguments": {"city": "Oslo"}}',
        [],
        [Error("Failed to parse tool call arguments")],
    ],
)
def test_a_broken_or_dropped_call_is_asked_for_again(server, broken):
    server.say(broken, '{"choice": "lookup"}', '{"city": "Oslo"}', '{"choice": "none"}', "There.")
    assert (run(with_tools())["text"], made()) == ("There.", ["Oslo"])


def test_a_written_call_never_passes_as_the_answer(server):
    server.answer = lambda _: '{"name": "lookup", "arguments": {"city": "Oslo"}}'
    assert "gave no answer" in watch(with_tools()).message
    assert made() == ["Oslo"]


@given(st.lists(st.sampled_from([*'{}[]",: \n', '"name"', '"a"', '"arguments"', "<tool_call>"])))
def test_any_text_is_calls_of_known_tools_or_none(pieces):
    calls = written_calls(text := "".join(pieces), ["a"])
    assert all(call["name"] == "a" for call in calls)
    assert not calls or is_attempted_call(text, ["a"])


def test_endless_calls_meet_the_limit_or_max_rounds(server):
    set_limits(tool_rounds=3)
    server.answer = lambda body: (
        [Calling("lookup", {"city": str(len(body["messages"]))})] if "tools" in body else "Enough."
    )
    assert "this is round 4 of tool calls; the limit is 3" in watch(with_tools()).message
    assert run(with_tools(max_rounds=2))["text"] == "Enough."
    assert len(made()) == 5


@pytest.mark.parametrize(
    "script", [[*OSLO, DROP], [Raw(b'data: {"choices": 1}\n{"message": 1}\n')]]
)
def test_no_tool_runs_on_a_stream_that_broke(server, script):
    server.say(script)
    assert watch(with_tools()).outcome.failures
    assert not made()


def test_calls_are_assembled_where_the_server_reuses_an_index(openai):
    def part(**call):
        return Raw(openai.frame({"choices": [{"delta": {"tool_calls": [call]}}]}))

    start = {"name": "lookup", "arguments": '{"city":'}
    pieces = [part(id="a", function=start), part(function={"arguments": '"Oslo"}'})]
    pieces += [part(id="b", function=start), part(id="b", function={"arguments": '"Rome"}'})]
    openai.say(pieces, "Both.")
    run(with_tools(connection="hosted"))
    assert made() == ["Oslo", "Rome"]


def test_a_model_and_an_agent_are_tools_too(server):
    expert = {"type": "llm", "help": "Knows maps.", "with": {"system": "You know maps."}}
    graph = with_tools({"expert": expert, "greet": {"type": "agents.greet"}})
    hello = {"type": "template", "with": {"template": "Hi {{n}}"}, "from": {"n": "inputs.name"}}
    greet = {"inputs": {"name": "text"}, "nodes": {"t": hello}, "outputs": {"said": "t.text"}}
    asking = [Calling("expert", {"prompt": "Where?"}), Calling("greet", {"name": "Al"})]
    server.say(asking, "North.", [Calling("expert", {"prompt": "x", "messages": "y"})], "Done.")
    messages = run(graph | {"agents": {"greet": greet}})["messages"]
    assert [one["content"] for one in messages if one["role"] == "tool"] == [
        "North.",
        "Hi Al",
        "Error: a caller cannot give it 'messages'.",
    ]


def test_a_long_result_is_cut_openly():
    shown = result_text({"rows": Table(["n"], [[n] for n in range(100_000)])})
    *rows, note = shown.splitlines()
    assert note == f"[Only the first {len(rows) - 2:,} of 100,000 rows are shown.]"
    assert result_text({"result": "x" * 24_005}).endswith("[5 more characters are not shown.]")


def test_a_declined_tool_does_not_run_and_the_model_is_told(server):
    path = write(with_tools({"lookup": LOOKUP | {"approve": True}}))
    server.say(OSLO, "Then I cannot say.", OSLO, "5 km.")
    assert wireloom.load(path, on_ask=lambda _: False).run()["text"] == "Then I cannot say."
    assert ("declined" in server.prompts[1], made()) == (True, [])
    assert wireloom.load(path, on_ask=lambda _: True).run()["found"] == "Oslo is 5 km away"


def test_declining_a_tool_that_must_be_called_fails_at_once(server):
    server.say(OSLO)
    path = write(with_tools({"lookup": LOOKUP | {"approve": True}}, must_call="lookup"))
    with pytest.raises(RunFailed, match="a person declined 'lookup', which it must call"):
        wireloom.load(path, on_ask=lambda _: False).run()


def test_a_kill_in_the_loop_repeats_no_finished_call(ollama):
    ollama.install("tiny", capabilities=("completion", "tools"))
    ollama.say(ATLANTIS, OSLO, ["half", threading.Event()], "5 km.")
    with subprocess.Popen([*WIRELOOM, "run", write(with_tools()), "-q"]) as process:
        ollama.wait_until(lambda: ollama.active and len(ollama.script) == 1, timeout=120)
        process.kill()
    outputs = json.loads(cli("resume", "--json").stdout)
    assert (outputs["text"], outputs["found"]) == ("5 km.", "Oslo is 5 km away")
    assert (made(), outputs["usage"]["calls"]) == (["Atlantis", "Oslo"], 3)
    assert ollama.chats[2:] == [ollama.chats[2]] * 2
