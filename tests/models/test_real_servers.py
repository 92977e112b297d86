"""Against the Ollama and llama.cpp that scripts/test starts."""

import re

import httpx
import pytest

from support.graphs import watch
from support.models import Following, answer, ask_service, failure, llm, real_server
from wireloom.events import Text
from wireloom.settings import Connection, save_connection, set_default

CAPITAL = "What is the capital of France? Answer in one word."


@pytest.fixture
def real_ollama(monkeypatch):
    monkeypatch.setenv("OLLAMA_HOST", real_server("WIRELOOM_TEST_OLLAMA"))


@pytest.fixture
def llama_cpp():
    save_connection(Connection("local", "openai", (real_server("WIRELOOM_TEST_LLAMA_CPP"),)))
    set_default("chat", "local")


@pytest.fixture(params=["real_ollama", "llama_cpp"])
def either(request):
    request.getfixturevalue(request.param)


def test_the_default_model_streams_an_answer(either):
    watched = watch(llm(CAPITAL, temperature=0, max_tokens=20))
    assert "Paris" in watched.outputs["text"]
    assert watched.states["ask"].text == watched.outputs["text"]
    assert watched.outputs["usage"]["model"].startswith("small-")
    assert watched.outputs["usage"]["input_tokens"] > 10


def test_max_tokens_ends_an_answer(either):
    outputs = answer("Tell a long story.", model="small-a", temperature=0, max_tokens=5)
    assert outputs["usage"]["output_tokens"] == 5


def test_an_absent_model_is_not_replaced(either):
    assert "Did you mean 'small-" in failure(model="small-c")


def test_a_prompt_too_long_for_the_model_gets_both_sizes(either):
    message = failure("cat " * 20_000, model="small-a")
    assert re.search(r"about 20,000 tokens.*at most 8,192|\(20\d+ tokens\).*\(1024", message)


def test_stop_frees_the_server(llama_cpp):
    following = Following(llm(options={"ignore_eos": True}))
    following.until(Text)
    following.stop()
    slots = real_server("WIRELOOM_TEST_LLAMA_CPP") + "/slots"
    while (slot := httpx.get(slots, trust_env=False).json()[0])["is_processing"]:
        pass
    assert slot["next_token"][0]["n_decoded"] < 500


def test_ollama_does_not_cut_a_prompt_or_an_answer_silently(real_ollama):
    small = {"model": "small-a", "temperature": 0, "options": {"num_ctx": 64}}
    assert "but num_ctx is 64" in failure("cat " * 100, **small)
    assert "cut short" in failure("Tell a very long story. " * 7, **small)


def test_ollamas_context_grows_to_fit(real_ollama):
    watched = watch(llm("cat " * 550, model="small-b", max_tokens=2))
    assert watched.outputs["usage"]["input_tokens"] > 550
    assert "512 tokens was too small; asking with 1,024" in watched.states["ask"].log


def test_ollamas_digest_allows_reuse(real_ollama):
    first, second = (answer(CAPITAL, model="small-a", seed=1, max_tokens=5) for _ in range(2))
    assert (first["text"], second["usage"]["calls"]) == (second["text"], 0)
    assert ask_service("ollama", lambda it: it.loaded()) == ["small-a:latest"]
