"""What is promised must hold for a 135M model on real Ollama, llama.cpp and mistralrs."""

import re

import pytest

from support.graphs import run
from support.models import answer, llm, real_server
from wireloom.settings import Connection, save_connection, set_default


@pytest.fixture(params=["ollama", "llama.cpp", "embedded"], autouse=True)
def model(request, monkeypatch):
    if request.param == "embedded":
        monkeypatch.setenv("CANDLE_NUM_THREADS", "1")
        connection = Connection("real", "embedded", model="HuggingFaceTB/SmolLM2-135M-Instruct")
    elif request.param == "ollama":
        connection = Connection("real", "ollama", (real_server("WIRELOOM_TEST_OLLAMA"),), "small-a")
    else:
        connection = Connection("real", "openai", (real_server("WIRELOOM_TEST_LLAMA_CPP"),))
    save_connection(connection)
    set_default("chat", "real")


def test_the_first_reply_fits_the_schema():
    fields = {"sky": {"enum": ["sun", "rain"]}, "code": {"type": "string", "pattern": r"^\d{3}$"}}
    outputs = answer("Tell me a joke.", schema=fields, temperature=0, repairs=0)
    assert outputs["data"]["sky"] in ("sun", "rain")
    assert re.fullmatch(r"\d{3}", outputs["data"]["code"])


def test_a_model_with_no_tool_support_calls_the_tool_that_it_must():
    values = {"must_call": "weather", "temperature": 0, "max_tokens": 24}
    graph = llm("How is the weather in Oslo?", {"from": {"tools": ["weather.call"]}}, **values)
    graph["nodes"]["weather"] = {"type": "template", "with": {"template": "Rain in {{city}}."}}
    outputs = run(graph)
    assert outputs["messages"][2]["content"] == "Rain in Oslo."
