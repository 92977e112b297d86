"""Questions for a person, from Python and the terminal, and runs that wait for them."""

import asyncio
import json
from pathlib import Path

import pytest

import wireloom
from support.graphs import cli, proc, write
from wireloom import history
from wireloom.errors import InputError
from wireloom.events import Asked
from wireloom.questions import accept

SLOW = "import time\ndef slow():\n    time.sleep(0.5)\n    open('slow', 'a').write('x')"


def gated(text):
    return {"type": "template", "approve": True, "with": {"template": text}}


@pytest.fixture
def graph():
    nodes = {"a": gated("A"), "b": gated("B"), "slow": proc(SLOW)}
    return write({"nodes": nodes, "outputs": {"a": "a.text", "b": "b.text"}})


def test_with_no_answer_the_run_finishes_all_else_and_is_parked(graph):
    parked = cli("run", graph, stdin="y\n")
    assert (parked.returncode, parked.stdout) == (130, "")
    assert "Parked with 1 question open. `wireloom resume 1`" in parked.stderr
    assert history.runs()[0].status == "parked"
    resumed = cli("resume", "--json", stdin="n\n")
    assert "Run 'b'?" in resumed.stderr and "Run 'a'?" not in resumed.stderr
    assert json.loads(resumed.stdout) == {"a": "A", "b": None}
    assert Path("slow").read_text() == "x"


def test_python_answers_each_question_by_its_address(graph):
    async def later(question):
        return question.at == "a"

    expected = {"a": None, "b": "B"}
    assert wireloom.load(graph, on_ask=lambda question: question.at == "b").run() == expected
    assert asyncio.run(wireloom.load(graph, on_ask=later).arun()) == {"a": "A", "b": None}


def test_python_parks_a_run_that_it_cannot_answer(graph):
    with pytest.raises(wireloom.RunStopped, match="Run 1 is parked, because 'a' asks"):
        wireloom.load(graph).run()


PERSON = {"type": "object", "properties": {"age": {"type": "integer"}}, "required": ["age"]}


@pytest.mark.parametrize(
    ("schema", "default", "typed", "expected"),
    [
        (None, None, " as typed ", " as typed "),
        (None, "a draft", "", "a draft"),
        ({"type": "boolean"}, None, "Y", True),
        ({"type": "boolean"}, False, "", False),
        ({"enum": ["Tea", "Coffee"]}, None, "coffee", "Coffee"),
        ({"enum": ["Tea", "Coffee"]}, None, "1", "Tea"),
        ({"enum": [2, 1]}, None, "1", 1),
        (PERSON, None, '{"age": 3}', {"age": 3}),
        (PERSON, None, "age: 3", {"age": 3}),
    ],
)
def test_answers_are_read_as_people_type_them(schema, default, typed, expected):
    assert accept(Asked("a", 0, "?", default, schema), typed) == expected


@pytest.mark.parametrize(
    ("schema", "typed", "reason"),
    [
        ({"enum": ["Tea", "Coffee"]}, "cofee", "Did you mean 'Coffee'"),
        (PERSON, "age: old", "at age, 'old' is not of type 'integer'"),
        (PERSON, "{age", "Write the answer as JSON"),
    ],
)
def test_an_answer_that_does_not_fit_says_why(schema, typed, reason):
    with pytest.raises(InputError, match=reason):
        accept(Asked("a", 0, "?", None, schema), typed)
