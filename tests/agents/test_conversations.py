"""Chats, relays, broadcasts, and the people in them."""

import json
import subprocess
import threading

import pytest
from hypothesis import given
from hypothesis import strategies as st

import wireloom
from support.graphs import WIRELOOM, cli, proc, run, watch, write
from support.models import held_to, resumed
from support.servers import Calling, Status
from wireloom.settings import Connection, save_connection
from wireloom_nodes.conversation.phrases import says, without

PORTS = {
    "chat": ("text", "messages", "summary", "data", "stopped", "ending", "usage"),
    "relay": ("text", "messages", "success", "usage"),
    "broadcast": ("text", "messages", "replies", "usage"),
}


def model(name, **values):
    return {"type": "llm", "help": f"Is {name}.", "with": {"system": f"You are {name}.", **values}}


def talk(kind="chat", cast=("ann", "bob"), **values):
    cast = cast if isinstance(cast, dict) else {name: model(name) for name in cast}
    node = {"type": kind, "with": {"prompt": "Begin.", **values}}
    node["from"] = {"speakers": [f"{name}.call" for name in cast]}
    return {"nodes": cast | {"talk": node}, "outputs": {p: f"talk.{p}" for p in PORTS[kind]}}


def spoken(outputs):
    return [(message["name"], message["content"]) for message in outputs["messages"]]


def heard(body):
    return [(message["role"], message["content"]) for message in body["messages"][1:]]


def test_speakers_take_turns_and_roles_are_relative(ollama):
    ollama.say("One.", "Two.", "ann: Three.")
    outputs = run(talk(max_turns=3))
    assert spoken(outputs) == [
        ("user", "Begin."),
        ("ann", "One."),
        ("bob", "Two."),
        ("ann", "Three."),
    ]
    assert (outputs["summary"], outputs["stopped"]) == ("Three.", False)
    assert outputs["ending"] == "it reached max_turns, 3 turns"
    assert heard(ollama.chats[0]) == [("user", "Begin.")]
    assert heard(ollama.chats[2]) == [
        ("user", "user: Begin."),
        ("assistant", "One."),
        ("user", "bob: Two."),
    ]


def test_an_openai_server_gets_roles_that_alternate(openai):
    cast = {name: model(name, connection="hosted") for name in ("ann", "bob")}
    openai.say("One.")
    run(talk(cast=cast, max_turns=2))
    assert heard(openai.chats[1]) == [("user", "user: Begin.\n\nann: One.")]


def test_a_stop_phrase_ends_it_and_is_not_the_summary(server):
    server.say("Draft.", "NOT APPROVED", "Better draft.", "**Approved.**")
    outputs = run(talk(prompt="Say APPROVED when done.", stop="APPROVED"))
    assert (outputs["text"], outputs["summary"]) == ("**Approved.**", "Better draft.")
    assert (outputs["stopped"], outputs["ending"]) == (True, "bob said APPROVED")


@pytest.mark.parametrize(
    ("text", "found", "rest"),
    [
        ("Fine. DONE", True, "Fine."),
        ("DONE: it works", True, "it works"),
        ("これでDONEです", True, None),
        ("It isn't DONE", False, None),
        ("UNDONE", False, None),
        ("I have done half", False, None),
    ],
)
def test_what_counts_as_saying_a_phrase(text, found, rest):
    assert (says(text, "DONE"), without(text, "DONE")) == (found, rest or text)


@given(st.text(), st.text(min_size=1).map(str.strip).filter(bool))
def test_any_phrase_is_found_after_any_text(text, phrase):
    assert says(f"{text}. {phrase}", phrase)


def test_a_model_chooses_only_among_the_speakers(server):
    choices = ['{"choice": "eve"}', '{"choice": "cy"}']
    server.say("One.", *choices, "Two.", '{"choice": "bob"}', "Three.")
    outputs = run(talk(cast=("ann", "bob", "cy"), order="chosen", max_turns=3))
    assert [name for name, _ in spoken(outputs)] == ["user", "ann", "cy", "bob"]
    assert held_to(server.chats[1])["properties"]["choice"]["enum"] == ["bob", "cy"]
    assert "- cy: Is cy." in server.chats[1]["messages"][0]["content"]
    assert outputs["usage"]["calls"] == 6


def test_a_speaker_chosen_again_is_not_left_to_continue_its_own_message(ollama):
    ollama.say("One.", '{"choice": "ann"}', "Two.")
    run(talk(order="chosen", allow_repeat=True, max_turns=2))
    assert heard(ollama.chats[2])[-2:] == [("assistant", "One."), ("user", "Go on.")]


def test_a_reflection_has_its_own_prompt_and_schema_and_the_speakers_model(ollama):
    ollama.install("other")
    ollama.say("I am Al.", "Hi Al.", '{"name": "Al"}')
    cast = {name: model(name, model="other") for name in ("ann", "bob")}
    outputs = run(talk(cast=cast, max_turns=2, summary_prompt="Who?", schema={"name": "text"}))
    assert (outputs["data"], outputs["summary"]) == ({"name": "Al"}, '{"name": "Al"}')
    assert ollama.prompts[2].endswith("ann: I am Al.\n\nbob: Hi Al.\n\nWho?")
    assert ollama.chats[2]["model"] == "other:latest"


def test_teams_compose_and_each_has_its_own_usage(ollama):
    save_connection(Connection("ollama", "ollama", (ollama.url,), output_price=1e6))
    graph = talk(max_turns=2)
    wires = {"speakers": ["ann.call", "bob.call"], "carryover": ["talk.summary"]}
    graph["nodes"]["more"] = {"type": "chat", "with": {"prompt": "Next.", "max_turns": 1}}
    graph["nodes"]["more"]["from"] = wires
    graph["outputs"]["second"] = "more.usage"
    ollama.say("a", "b c", "d e f g")
    outputs = run(graph)
    assert ollama.prompts[2] == "Next.\n\nContext:\nb c"
    assert (outputs["usage"]["cost"], outputs["second"]["cost"]) == (3, 4)


def test_empty_messages_end_the_chat_at_once(ollama):
    ollama.answer = lambda _: " "
    outputs = run(talk(max_turns=50))
    assert outputs["ending"] == "ann and bob sent each other empty messages"
    assert len(ollama.chats) == 2


def test_the_other_ways_to_end(ollama):
    assert run(talk(stop_after="bob"))["ending"] == "bob has spoken"
    assert "token_budget is 12" in run(talk(token_budget=12))["ending"]
    graph = talk()
    graph["nodes"]["enough"] = proc("def enough(messages) -> bool: return len(messages) == 4")
    graph["nodes"]["talk"]["from"]["until"] = "enough.call"
    assert len(run(graph)["messages"]) == 4


def test_a_long_chat_is_kept_within_the_context_openly(ollama):
    ollama.install("tiny", context=120)
    ollama.answer = lambda body: (
        "THE GIST" if "Sum this up" in body["messages"][-1]["content"] else "word " * 25
    )
    watched = watch(talk(max_turns=9))
    assert len(watched.outputs["messages"]) == 10
    opening, note, *rest = (text for _, text in heard(ollama.chats[-1]))
    assert opening.endswith("Begin.")
    assert note == (
        f"[{8 - len(rest)} earlier messages left out, to fit the context. In short: THE GIST]"
    )
    assert "The context is full" in watched.states["talk"].log


def test_one_message_too_long_for_the_model_is_a_failure(ollama):
    ollama.install("tiny", context=20)
    assert "holds at most 20" in watch(talk(prompt="word " * 30)).message


def test_an_agent_speaks_and_so_chats_nest(ollama):
    panel = talk("relay", ("x", "y"))
    panel["nodes"]["talk"]["from"]["prompt"] = "inputs.prompt"
    panel |= {"inputs": {"prompt": "text"}, "outputs": {"text": "talk.text"}}
    shout = proc("def shout(words: str) -> str: return words.upper()")
    cast = {"ann": model("ann"), "panel": {"type": "agents.panel"}, "shout": shout}
    ollama.say("draft")
    outputs = run(talk(cast=cast, max_turns=3) | {"agents": {"panel": panel}})
    assert spoken(outputs)[2:] == [("panel", "echo: echo: draft"), ("shout", "ECHO: ECHO: DRAFT")]
    assert outputs["usage"]["calls"] == 3


@pytest.mark.parametrize(
    ("graph", "words"),
    [
        (talk(cast={"ann": model("ann") | {"bypass": True}}), "it has no speakers"),
        (talk(prompt=" "), "the prompt is empty"),
        (talk(max_turns=1001), "the limit is 1,000"),
        (talk(stop_after="bo"), "Did you mean 'bob'?"),
        (talk("relay", {"add": proc("def add(a, b): pass")}), "'add' has no value for 'a', 'b'"),
        (talk("relay", {"one": proc("def one(): return 1")}), "'one' cannot speak"),
    ],
)
def test_mistakes_are_explained_before_any_call(ollama, graph, words):
    assert words in watch(graph).message
    assert not ollama.chats


def test_a_relay_passes_on_only_the_last_reply(server):
    server.say("SELECT 1", "APPROVED", "APPROVED", "Not APPROVED.")
    outputs = run(talk("relay", keyword="APPROVED"))
    assert (outputs["text"], outputs["success"]) == ("APPROVED", True)
    assert heard(server.chats[1]) == [("user", "SELECT 1")]
    assert run(talk("relay", keyword="APPROVED"))["success"] is False


def test_a_broadcast_asks_all_at_once_and_keeps_their_order(ollama):
    together = threading.Barrier(3, timeout=60)

    def answer(body):
        together.wait()
        return body["messages"][0]["content"]

    ollama.answer = answer
    outputs = run(talk("broadcast", ("c", "a", "b")))
    assert list(outputs["replies"].items()) == [(name, f"You are {name}.") for name in "cab"]
    assert ollama.prompts == ["Begin."] * 3


def test_resume_asks_only_the_speaker_that_failed(ollama):
    ollama.answer = lambda body: Status(400) if "bob" in str(body) else "fine"
    assert "calling 'bob'" in watch(talk("broadcast")).message
    ollama.say("now fine")
    assert resumed().future.result().result()["replies"] == {"ann": "fine", "bob": "now fine"}


def test_a_kill_in_a_chat_repeats_no_finished_call(ollama):
    ollama.say("One.", '{"choice": "cy"}', ["half", threading.Event()], "Two.")
    path = write(talk(cast=("ann", "bob", "cy"), order="chosen", max_turns=2))
    with subprocess.Popen([*WIRELOOM, "run", path, "-q"]) as process:
        ollama.wait_until(lambda: ollama.active and len(ollama.script) == 1, timeout=120)
        process.kill()
    outputs = json.loads(cli("resume", "--json").stdout)
    assert spoken(outputs)[1:] == [("ann", "One."), ("cy", "Two.")]
    assert (len(ollama.chats), outputs["usage"]["calls"]) == (4, 3)


def asking(**values):
    node = {"type": "ask", "with": {"prompt": "Well?", **values}}
    return {"nodes": {"person": node}, "outputs": {"text": "person.text", "data": "person.data"}}


@pytest.mark.parametrize(
    ("values", "typed", "text", "data"),
    [
        ({}, "hello", "hello", "hello"),
        ({"default": "Dear Al"}, "", "Dear Al", "Dear Al"),
        ({"choices": ["red", "green"]}, "GREEN", "green", "green"),
        ({"yes_or_no": True}, "y", "yes", True),
        ({"yes_or_no": True, "default": False}, "", "no", False),
        ({"schema": {"age": "int"}}, "age: 7", '{"age": 7}', {"age": 7}),
    ],
)
def test_the_forms_of_a_question(values, typed, text, data):
    agent = wireloom.load(write(asking(**values)), on_ask=lambda _: typed)
    assert agent.run() == {"text": text, "data": data}


def test_a_question_that_contradicts_itself_is_refused():
    assert "not a possible answer" in watch(asking(choices=["a", "b"], default="c")).message
    assert "set only one of" in watch(asking(choices=["a"], yes_or_no=True)).message


def test_two_questions_each_get_their_own_answer_after_a_restart():
    graph = {
        "nodes": {name: {"type": "ask", "with": {"prompt": f"{name}?"}} for name in "ab"},
        "outputs": {"a": "a.text", "b": "b.text"},
    }
    assert cli("run", write(graph), stdin="first\n").returncode
    done = cli("resume", "--json", stdin="second\n")
    assert json.loads(done.stdout) == {"a": "first", "b": "second"}
    assert "a?" not in done.stderr


def test_a_person_speaks_and_is_shown_what_they_have_not_read(ollama):
    ollama.say("Name?", "Town?")
    shown, replies = [], iter(["Al", "Oslo"])
    path = write(talk(cast={"host": model("host"), "guest": {"type": "ask"}}, max_turns=4))
    outputs = wireloom.load(path, on_ask=lambda q: shown.append(q.prompt) or next(replies)).run()
    assert shown == ["Begin.\n\nhost: Name?", "host: Town?"]
    assert spoken(outputs)[-1] == ("guest", "Oslo")


def test_making_room_in_a_chat_calls_no_tool_twice(ollama):
    def answer(body):
        last = body["messages"][-1]
        if "Sum this up" in last["content"]:
            return "THE GIST"
        return (
            [Calling("fetch", {})] if "tools" in body and last["role"] != "tool" else "word " * 10
        )

    ollama.install("tiny", context=100, capabilities=("completion", "tools"))
    ollama.answer = answer
    graph = talk(max_turns=9)
    graph["nodes"]["fetch"] = {"type": "template", "with": {"template": "fact " * 50}}
    graph["nodes"]["ann"]["from"] = {"tools": ["fetch.call"]}
    watched = watch(graph)
    assert len(watched.outputs["messages"]) == 10
    assert "THE GIST" in str(ollama.chats[-1])
    assert len(watched.states["fetch"].invocations) == 5
