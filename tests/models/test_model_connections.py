"""Keys, limits, back-off and several hosts."""

import threading
from email.utils import formatdate

import pytest

from support.graphs import run, watch
from support.models import Following, answer, ask_service, failure, llm
from support.servers import DROP, ScriptedOllama, Status
from wireloom.events import Waiting
from wireloom.settings import Connection, save_connection
from wireloom_nodes.clients import server

KEY = "sk-test-0123456789"


@pytest.fixture(autouse=True)
def brief_back_off(monkeypatch):
    monkeypatch.setattr(server, "FIRST_BACK_OFF_SECONDS", 0.001)


@pytest.fixture
def keyed(openai, monkeypatch):
    monkeypatch.setenv("TEST_KEY", KEY)
    save_connection(Connection("hosted", "openai", (openai.url,), key_env="TEST_KEY"))
    return openai


@pytest.fixture
def second(ollama):
    """The connection `pair` has both this host and `ollama`."""
    with ScriptedOllama() as other:
        save_connection(Connection("pair", "ollama", (ollama.url, other.url)))
        yield other


def many(count, **values):
    return llm([f"item {n}" for n in range(count)], {"each": ["prompt"]}, **values)


def test_a_key_is_sent_but_never_recorded(keyed, home):
    keyed.say("fine", Status(401, f"Incorrect API key provided: {KEY}"))
    answer(connection="hosted")
    message = failure(connection="hosted")
    assert {request.headers["authorization"] for request in keyed.requests} == {f"Bearer {KEY}"}
    assert message.endswith("provided: [key]. Check the key of 'hosted'.")
    recorded = b"".join(path.read_bytes() for path in home.rglob("*") if path.is_file())
    assert b"Incorrect API key" in recorded
    assert KEY.encode() not in recorded


def test_a_missing_key_says_where_to_put_it(keyed, monkeypatch):
    monkeypatch.delenv("TEST_KEY")
    assert "has no key. Set TEST_KEY." in failure(connection="hosted")


def test_a_changed_key_is_used_by_the_next_run(keyed, monkeypatch):
    answer(connection="hosted")
    monkeypatch.setenv("TEST_KEY", "sk-test-another-one")
    answer(connection="hosted")
    assert keyed.requests[-1].headers["authorization"] == "Bearer sk-test-another-one"


def test_nothing_follows_a_redirect_or_takes_a_proxy_to_loopback(keyed, ollama, monkeypatch):
    for name in ("HTTP_PROXY", "http_proxy", "ALL_PROXY"):
        monkeypatch.setenv(name, ollama.url)
    keyed.say(Status(307, headers={"Location": f"{ollama.url}/api/chat"}))
    assert f"redirects to {ollama.url}" in failure(connection="hosted")
    assert not ollama.requests


def test_ollamas_cloud_key_stays_at_home(ollama, monkeypatch):
    monkeypatch.setenv("OLLAMA_API_KEY", KEY)
    answer()
    ask_service("ollama", lambda it: it.pull("other", lambda *_: None))
    assert not any("authorization" in request.headers for request in ollama.requests)


@pytest.mark.parametrize(("limit", "at_once"), [(0, 4), (2, 2)])
def test_the_limit_on_requests_at_once(ollama, limit, at_once):
    save_connection(Connection("ollama", "ollama", (ollama.url,), limit=limit))
    gate = threading.Event()
    ollama.answer = lambda body: [gate, "ok"]
    following = Following(many(12))
    ollama.wait_until(lambda: ollama.active >= at_once)
    gate.set()
    assert following.outputs["text"] == ["ok"] * 12
    assert ollama.peak == at_once


@pytest.mark.parametrize(
    ("headers", "wait"),
    [
        ({"Retry-After": "7"}, "7.0 s"),
        ({"Retry-After": "7", "retry-after-ms": "6500"}, "6.5 s"),
    ],
)
def test_back_off_waits_as_long_as_the_server_asks(openai, headers, wait):
    openai.say(Status(429, headers=headers))
    following = Following(llm(connection="hosted"))
    assert following.until(Waiting, lambda event: "429" in event.reason).reason.endswith(wait)
    following.stop()
    assert len(openai.chats) == 1


def test_a_wait_too_long_to_sit_through_is_an_error(openai):
    openai.say(Status(429, "quota", {"Retry-After": formatdate(2**32, usegmt=True)}))
    assert "asks for a wait of" in failure(connection="hosted")


def test_back_off_recovers_and_in_the_end_gives_up(openai):
    openai.say(Status(500), Status(429, headers={"Retry-After": "soon"}), Status(503), "at last")
    assert answer(connection="hosted")["text"] == "at last"
    openai.answer = lambda body: Status(500, "still broken")
    assert "still broken" in failure(connection="hosted")
    assert len(openai.chats) == 4 + 3


def test_a_server_that_lists_no_models_needs_a_name(openai):
    openai.routes["/v1/models"] = Status(404)
    assert "has no default model" in failure(connection="hosted")
    assert answer(connection="hosted", model="any")["text"] == "echo: hello"


@pytest.mark.parametrize("page", [b"<html>", [], {"models": [1]}, b""])
def test_something_else_at_the_address_is_explained(ollama, page):
    ollama.routes["/api/tags"] = page
    assert "Check the address and kind of the connection 'ollama'" in failure()


def test_work_spreads_over_hosts_and_moves_on_when_one_dies(ollama, second):
    gate = threading.Event()
    ollama.answer = lambda body: ["lost", threading.Event()]
    second.answer = lambda body: [gate, body["messages"][0]["content"]]
    following = Following(many(20, connection="pair"))
    for host in (ollama, second):
        host.wait_until(lambda host=host: host.active == 4)
    ollama.stop()
    gate.set()
    assert following.outputs["text"] == [f"item {n}" for n in range(20)]
    assert len(ollama.chats) == 4
    assert f"no answer from {ollama.url}" in ask_service("pair", lambda it: it.check())


def test_what_a_dying_host_streamed_is_discarded(ollama, second):
    ollama.say(["lost", DROP])
    watched = watch(llm(connection="pair"))
    assert watched.outputs["text"] == watched.states["ask"].text == "echo: hello"
    assert len(ollama.chats) == len(second.chats) == 1


def test_work_goes_only_to_hosts_with_the_model(ollama, second):
    second.install("rare")
    run(many(6, connection="pair", model="rare"))
    assert (len(ollama.chats), len(second.chats)) == (0, 6)


def test_hosts_that_disagree_on_the_weights_share_no_cache(ollama, second):
    second.install("tiny", digest="f" * 64)
    answer(seed=1, connection="pair")
    assert answer(seed=1, connection="pair")["usage"]["calls"] == 1


@pytest.mark.parametrize("kind", ["ollama", "openai"])
def test_each_kind_of_server_when_refused_busy_or_broken(kind, request, dead_url):
    scripted = request.getfixturevalue(kind)
    for name, url in (("up", scripted.url), ("down", dead_url)):
        save_connection(Connection(name, kind, (url,)))
    assert "cannot reach" in failure(connection="down")
    scripted.say(Status(429), "at last")
    assert answer(connection="up")["text"] == "at last"
    scripted.answer = lambda _: Status(500, "no memory")
    assert "(HTTP 500): no memory" in failure(connection="up")


def test_a_kept_connection_that_the_server_drops_unanswered_is_no_failure(openai):
    serve = openai.serve

    def once_per_connection(request, handler):
        if hasattr(handler, "streaming"):
            raise ConnectionError
        serve(request, handler)

    openai.serve = once_per_connection
    openai.say("Here.")
    assert answer(connection="hosted")["text"] == "Here."
