"""Answers that fit a schema, or else a failure."""

import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.graphs import run, watch
from support.models import answer, failure, held_to, llm, resumed
from support.servers import End, Status
from wireloom.errors import WireloomError
from wireloom.schemas import inlined, read_schema
from wireloom_nodes.clients.chat.grammar import grammatical
from wireloom_nodes.llm.structured import read_data

CITY = {
    "type": "object",
    "properties": {"city": {"type": "string"}, "people": {"type": "integer", "minimum": 1}},
    "required": ["city", "people"],
}
OSLO = '{"city": "Oslo", "people": 7}'
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=6,
)


def test_the_reply_is_held_to_the_schema_and_the_prompt_is_untouched(server):
    server.say(OSLO)
    outputs = answer("Where?", system="Be brief.", schema=CITY)
    assert (outputs["data"], outputs["text"]) == ({"city": "Oslo", "people": 7}, OSLO)
    (body,) = server.chats
    assert held_to(body) == CITY
    system, prompt = (message["content"] for message in body["messages"])
    assert prompt == "Where?"
    assert re.fullmatch(r'Be brief\.\n\n.*"people": integer \(minimum 1\)}', system)


def test_a_models_own_system_message_survives(ollama):
    ollama.models["tiny:latest"]["show"]["system"] = "You are a pirate."
    ollama.say(OSLO)
    answer(schema=CITY)
    assert ollama.chats[0]["messages"][0]["content"].startswith("You are a pirate.\n\n")


def test_without_a_schema_data_is_skipped(ollama):
    assert answer()["data"] is None


def test_a_misfit_goes_back_with_its_fault(server):
    server.say("Oslo, I think.", '{"city": "Oslo", "people": 0}', OSLO)
    watched = watch(llm(schema=CITY))
    assert watched.outputs["data"]["people"] == 7
    assert watched.outputs["usage"]["calls"] == 3
    assert "not JSON" in server.prompts[1]
    assert "at people, 0 is less than the minimum of 1" in server.prompts[2]
    assert watched.states["ask"].text == OSLO
    assert [message["content"] for message in watched.outputs["messages"]] == ["hello", OSLO]


def test_the_node_fails_in_the_end_and_resume_asks_afresh(ollama):
    ollama.answer = lambda _: '{"city": 3}'
    assert "still did not fit the schema at try 3" in failure(schema=CITY, repairs=2, seed=1)
    assert len(ollama.chats) == 3
    ollama.say(OSLO)
    assert resumed().future.result().result()["data"]["city"] == "Oslo"
    assert len(ollama.chats) == 4


def test_only_a_reply_that_fits_is_cached(ollama):
    ollama.say("nonsense", OSLO)
    assert "did not fit" in failure(schema=CITY, temperature=0, repairs=0)
    first, second = (answer(schema=CITY, temperature=0) for _ in range(2))
    assert (first["data"], second["usage"]["calls"]) == (second["data"], 0)


def test_json_cut_by_max_tokens_is_no_answer(ollama):
    ollama.say(['{"city": {"city": "a", "people": 1}, "peo', End("length", 5)])
    assert "cut off at max_tokens" in failure(schema=CITY, max_tokens=5, repairs=0)


def test_thinking_and_then_json(server):
    server.say(["<th", 'ink>{"city": "Rome"}</thi', "nk>\n", OSLO])
    outputs = answer(schema=CITY)
    assert (outputs["thinking"], outputs["text"]) == ('{"city": "Rome"}', OSLO)
    assert outputs["data"]["city"] == "Oslo"


@pytest.mark.parametrize("wrap", ["{}", "```json\n{}\n```", "Sure [see below]:\n```\n{}```\nBye."])
def test_fences_around_the_json_and_inside_it(ollama, wrap):
    data = {"city": "```json\n{}\n```", "people": 1}
    ollama.say(wrap.format(json.dumps(data)))
    assert answer(schema=CITY)["data"] == data


@pytest.mark.parametrize(
    "text", ['{"n": NaN}', '{"n": 1e999}', '{"n": 1} or {"n": 2}', "[" * 100_000, '{"a": {"n": 1}']
)
def test_what_only_resembles_an_answer(text):
    schema = {"type": "object", "properties": {"n": {"type": "number"}}, "required": ["n"]}
    data, fault = read_data(text, schema)
    assert data is None and fault


@given(st.dictionaries(st.text(), JSON, max_size=3), st.text(alphabet='{}[]"`\n :,1a'))
def test_any_object_is_read_whole_and_any_noise_is_survived(value, noise):
    fenced = f"Here:\n```json\n{json.dumps(value)}\n```"
    assert read_data(fenced, {"type": "object"}) == (value, "")
    data, fault = read_data(noise, {"type": "object"})
    assert bool(fault) != isinstance(data, dict)


def test_fields_need_no_json_schema(ollama):
    ollama.say('{"title": "a", "tags": [], "mood": "glad", "at": {"x": 1.5}, "rows": [{"n": 1}]}')
    fields = {"title": "text", "tags": "List of Text", "mood": ["glad", "sad"]}
    assert answer(schema=fields | {"at": {"x": "float"}, "rows": [{"n": "int"}]})["data"]["at"]
    sent = held_to(ollama.chats[0])
    assert sent["required"] == ["title", "tags", "mood", "at", "rows"]
    assert sent["properties"]["tags"] == {"type": "array", "items": {"type": "string"}}
    assert sent["properties"]["mood"]["enum"] == ["glad", "sad"]


def test_fields_may_have_the_names_of_keywords():
    assert read_schema({"type": "string", "name": "string"})["required"] == ["type", "name"]
    assert read_schema({"title": "text", "items": "list of int"})["required"] == ["title", "items"]
    assert read_schema({"type": "string", "title": "text"}) == {"type": "string", "title": "text"}


@pytest.mark.parametrize(
    ("schema", "words"),
    [
        ({"city": "txet"}, "Did you mean 'text'?"),
        ({"type": "object", "required": "city"}, "not valid at required"),
        ({"type": "string", "pattern": "("}, "not valid at pattern"),
        ({"$ref": "other.json"}, "refers to 'other.json', which is not in it"),
        ("{city", "not JSON"),
    ],
)
def test_a_bad_schema_is_explained_before_any_call(ollama, schema, words):
    assert words in failure(schema=schema)
    assert not ollama.chats


@given(
    st.recursive(
        JSON | st.sampled_from(["text", "object", "#"]),
        lambda inner: st.dictionaries(
            st.sampled_from(["type", "properties", "$ref", "items", "enum", "$schema", "a"]), inner
        ),
        max_leaves=5,
    )
)
def test_anything_as_a_schema_is_taken_or_refused_in_words(written):
    try:
        schema = read_schema(written)
    except WireloomError:
        return
    assert schema is None or isinstance(inlined(schema), dict)


@pytest.mark.parametrize(
    ("pattern", "sent"),
    [
        (r"^\d{3}\-(?:[\w\.]+)\.$", r"^[0-9]{3}[\x2D]([A-Za-z0-9_\x2E]+)\.$"),
        *((unsupported, None) for unsupported in (r"\d+", r"^(?=a)a$", r"^\S$", "^a{5000}$")),
    ],
)
def test_patterns_that_would_crash_a_server_are_rewritten_or_left_out(pattern, sent):
    assert grammatical({"type": "string", "pattern": pattern}).get("pattern") == sent


@pytest.mark.filterwarnings("ignore::FutureWarning")
@given(st.text(alphabet=r"\dws[]()-.a1^$?:{}", max_size=8), st.text(alphabet="a1-. _", max_size=3))
def test_a_rewritten_pattern_means_the_same(inner, text):
    pattern = f"^{inner}$"
    sent = grammatical({"type": "string", "pattern": pattern}).get("pattern")
    try:
        compiled = re.compile(pattern)
    except re.error:
        return
    assert sent is None or bool(re.search(sent, text)) == bool(compiled.search(text))


def test_a_schema_that_the_server_refuses_is_loosened_but_still_checked(server):
    refusal = Status(400, "invalid JSON schema in format")
    server.say(refusal, refusal, '{"city": "Oslo", "people": 0}', refusal, refusal, OSLO)
    assert answer(schema=CITY)["data"]["people"] == 7
    whole, outline, none = map(held_to, server.chats[:3])
    assert (whole, outline["properties"]["people"], none) == (CITY, {"type": "integer"}, None)


def test_strict_is_asked_for_only_where_openai_allows_it(openai):
    openai.say(OSLO, OSLO)
    for schema in (CITY, {"city": "text", "people": "int"}):
        answer(schema=schema, connection="hosted")
    strict = [body["response_format"]["json_schema"]["strict"] for body in openai.chats]
    assert strict == [False, True]


SORTING = """
    nodes:
      sort: {type: classify, with: {text: Is it 1.10?, choices: [yes, no, 1.10]}}
    outputs: {choice: sort.choice}
"""


def test_classify_gives_only_one_of_its_choices(server):
    server.say('{"choice": "maybe"}', '{"choice": "1.10"}')
    assert run(SORTING) == {"choice": "1.10"}
    assert held_to(server.chats[0])["properties"]["choice"]["enum"] == ["yes", "no", "1.10"]


def test_a_model_that_takes_no_temperature_is_asked_without(openai):
    openai.say(Status(400, "Unsupported value: 'temperature' does not support 0"), "fine")
    assert answer(temperature=0, connection="hosted")["text"] == "fine"
    assert "temperature" not in openai.chats[1]
