"""Which model answers, and when an answer is reused."""

import threading

import pytest

from support.graphs import run, watch
from support.models import Following, answer, ask_service, failure, llm
from support.servers import End
from wireloom.errors import WireloomError
from wireloom.runtime import shared_runtime
from wireloom.settings import Connection, save_connection, set_default
from wireloom_nodes.clients import chat
from wireloom_nodes.clients.address import base_url
from wireloom_nodes.llm import llm as llm_type


@pytest.fixture
def nothing_set_up(monkeypatch):
    """Call it with the address that stands for Ollama's usual one."""

    def usual(url):
        monkeypatch.delenv("OLLAMA_HOST")
        monkeypatch.setattr(chat, "OLLAMA_ADDRESS", url)
        # Choosing the embedded model then fails at once, and downloads nothing.
        monkeypatch.setenv("WIRELOOM_MODEL", "the embedded one")

    return usual


def test_the_default_is_an_installed_chat_model_and_the_run_names_it(ollama):
    ollama.models.clear()
    ollama.install("vectors", capabilities=("embedding",))
    ollama.install("huge:cloud", remote_host="https://models.example")
    assert "no chat model installed. Get one" in failure()
    ollama.install("talker")
    assert watch(llm()).states["ask"].calls[0].label == "talker:latest on ollama"
    assert "not a chat model" in failure(model="vectors")


def test_the_users_defaults_win(ollama, openai):
    ollama.install("other")
    save_connection(Connection("ollama", "ollama", (ollama.url,), model="other"))
    assert answer()["usage"]["model"] == "other:latest"
    assert answer(model="Tiny")["usage"]["model"] == "tiny:latest"
    set_default("chat", "hosted")
    assert answer()["usage"]["model"] == "served"


def test_a_server_that_was_set_up_and_is_down_is_an_error(dead_url):
    assert failure().startswith(f"node 'ask': cannot reach Ollama at {dead_url}. Start it with")


def test_a_named_model_is_never_swapped(ollama, openai):
    message = failure(model="tinny")
    assert "`ollama pull tinny`. Did you mean 'tiny'?" in message
    assert "has no model 'other'" in failure(model="other", connection="hosted")
    assert not ollama.chats + openai.chats
    save_connection(
        Connection("any", "openai", (openai.url,), options=(("unlisted_models", True),))
    )
    assert answer(model="other", connection="any")["usage"]["model"] == "other"


def test_with_nothing_set_up_a_running_ollama_answers(ollama, nothing_set_up):
    nothing_set_up(ollama.url)
    assert answer()["usage"]["connection"] == "ollama"
    ollama.models.clear()
    assert "the embedded one" in failure()


def test_with_no_ollama_only_an_unnamed_model_is_embedded(dead_url, nothing_set_up):
    nothing_set_up(dead_url)
    assert failure().startswith("node 'ask': 'the embedded one' is neither")
    assert "the model 'llama3.2' needs Ollama, which is not running" in failure(model="llama3.2")


def test_a_run_keeps_its_model_when_ollama_dies(ollama, nothing_set_up):
    nothing_set_up(ollama.url)
    ollama.say([threading.Event()])
    following = Following(llm(settings={"retry": 1}))
    ollama.wait_until(lambda: ollama.chats)
    ollama.stop()
    assert "cannot reach Ollama" in following.run.future.result().failures[0].message


@pytest.mark.parametrize(
    ("values", "calls"),
    [
        ({"seed": 0}, 1),
        ({"temperature": 0}, 1),
        ({"options": {"seed": 3}}, 1),
        ({}, 2),
        ({"seed": -1, "temperature": 0.1}, 2),
        ({"seed": 1, "settings": {"cache": False}}, 2),
    ],
)
def test_only_repeatable_answers_are_reused(ollama, values, calls):
    first, second = answer(**values), answer(**values)
    assert first["text"] == second["text"]
    assert len(ollama.chats) == calls
    assert second["usage"]["calls"] == calls - 1


def test_a_replaced_model_is_asked_again_at_once(ollama):
    ollama.say("old", "new")
    assert answer(seed=1)["text"] == "old"
    ollama.install("tiny", digest="f" * 64)
    assert answer(seed=1)["text"] == "new"


def test_without_a_digest_nothing_is_reused(ollama, openai):
    ollama.install("tiny", digest="")
    for connection in ("ollama", "hosted") * 2:
        answer(seed=1, connection=connection)
    assert len(ollama.chats) == len(openai.chats) == 2


def test_a_failed_answer_is_not_reused(ollama):
    ollama.say(["half", End("length")], "whole")
    assert "cut short" in failure(seed=1)
    assert answer(seed=1)["text"] == "whole"


def test_200_items_through_two_models_seldom_swap_them(ollama):
    ollama.install("a")
    ollama.install("b")
    agent = {
        "inputs": {"item": {"type": "text"}},
        "nodes": {
            "draft": {"type": "llm", "with": {"model": "a"}, "from": {"prompt": "inputs.item"}},
            "edit": {"type": "llm", "with": {"model": "b"}, "from": {"prompt": "draft.text"}},
        },
        "outputs": {"text": "edit.text"},
    }
    items = [f"item {number}" for number in range(200)]
    nodes = {"all": {"type": "agents.two", "each": ["item"], "with": {"item": items}}}
    outputs = run({"agents": {"two": agent}, "nodes": nodes, "outputs": {"text": "all.text"}})
    assert outputs["text"] == [f"echo: echo: {item}" for item in items]
    assert ollama.loads <= 10
    assert len(ollama.chats) == 400
    assert len(ollama.requests) < 420


def test_the_editor_gets_lists_to_choose_from(ollama, openai):
    def suggested(port, **values):
        suggest = llm_type.signature.inputs[port].hint.suggest
        return shared_runtime().ask(lambda services: suggest(services, values)).result()

    ollama.install("vectors", capabilities=("embedding",))
    assert suggested("model") == ["tiny:latest"]
    assert suggested("model", connection="hosted") == ["served"]
    assert suggested("connection") == ["hosted", "ollama", "embedded"]


def test_pulling_and_listing_what_is_loaded(ollama):
    told = []
    ask_service("ollama", lambda it: it.pull("fresh", lambda *progress: told.append(progress)))
    assert told[1:] == [
        (0, 1000, "pulling 0a1b"),
        (1000, 1000, "pulling 0a1b"),
        (1000, 1000, "success"),
    ]
    answer(model="fresh")
    assert ask_service("ollama", lambda it: it.loaded()) == ["fresh:latest"]
    assert ask_service("ollama", lambda it: it.check()) == f"2 models at {ollama.url}"
    for reply, words in (({"status": "pulling"}, "broke off"), ({"error": "no such"}, "no such")):
        ollama.routes["/api/pull"] = reply
        with pytest.raises(WireloomError, match=words):
            ask_service("ollama", lambda it: it.pull("other", lambda *_: None))


@pytest.mark.parametrize(
    ("typed", "url"),
    [
        ("box", "http://box:11434"),
        ("Box:99/", "http://box:99"),
        (":99", "http://127.0.0.1:99"),
        ("0.0.0.0", "http://127.0.0.1:11434"),
        ("[::]:99", "http://[::1]:99"),
        ("http://box", "http://box"),
        ("https://box/ollama/", "https://box/ollama"),
    ],
)
def test_addresses_are_read_as_ollama_reads_them(typed, url):
    assert base_url(typed, 11434) == url


@pytest.mark.parametrize("typed", ["box:port", "ftp://box", "a box", "[::1"])
def test_a_bad_address_is_explained(monkeypatch, typed):
    monkeypatch.setenv("OLLAMA_HOST", typed)
    assert "is not a server's address" in failure()
