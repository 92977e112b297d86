"""`wireloom test`."""

import itertools
import json
import shutil
from pathlib import Path

import junitparser
import pytest

from support.graphs import write
from support.servers import Status
from wireloom.cli import main

PURR = """
inputs: {animal: text}
nodes:
  ask: {type: llm, retry: 1, with: {prompt: "Why do {{a}} purr?"}, from: {a: inputs.animal}}
  again: {type: llm, with: {prompt: Sure?}, after: [ask]}
outputs: {answer: ask.text}
tests:
  about cats:
    inputs: {animal: cats}
    expect:
      answer: {contains: content}
"""


@pytest.fixture
def test(capsys):
    def run(*words):
        code = main(["test", *map(str, words)])
        return code, "".join(capsys.readouterr())

    return run


def test_calls_are_recorded_once_and_replayed_with_no_server(test, ollama, monkeypatch):
    write(PURR, "project/purr.yaml")
    assert "does not exist. Use --record" in test("--replay")[1]
    ollama.say(Status(500), "They are content.")
    code, said = test()
    assert (code, "✓ about cats (recorded)" in said, len(ollama.chats)) == (0, True, 3)
    ollama.stop()
    shutil.move("project", "elsewhere")
    monkeypatch.chdir("elsewhere")
    assert test("purr.yaml") == (0, "purr.yaml\n  ✓ about cats (replayed)\n1 of 1 case passed.\n")


def test_a_changed_prompt_names_the_stale_recording_and_only_it_is_recorded_again(test, ollama):
    ollama.say("They are content.")
    test(write(PURR))
    (recording,) = Path("graph.recordings").iterdir()
    ollama.requests.clear()
    # Even where the graph would let the failure pass.
    write(PURR.replace("Sure?}", "Certain?}, on_error: skip"))
    code, said = test()
    assert (code, ollama.requests) == (1, [])
    assert f"{recording} is stale at node 'again'" in said
    assert 'was "Sure?", and is now "Certain?"' in said
    assert (test("--update")[0], ollama.prompts) == (0, ["Certain?"])
    assert test("--replay")[0] == 0


def test_a_failing_case_replaces_no_recording(test, ollama):
    ollama.say("They are content.")
    test(write(PURR))
    code, said = test("--record")
    assert (code, 'answer should contain "content", but is "echo: Why' in said) == (1, True)
    assert test()[0] == 0
    next(Path("graph.recordings").iterdir()).write_text("<<<<<<< HEAD")
    assert "is damaged. Use --record" in test()[1]


def test_pictures_are_recorded_too(test, a1111, home):
    write("""
        nodes:
          paint: {type: image, with: {prompt: a fox, width: 64, height: 32}}
          save: {type: write, with: {path: fox.html}, from: {content: paint.image}}
        outputs: {picture: paint.image, page: save.file}
        tests:
          fox: {expect: {picture.width: 64, page: {contains: "data:image/png"}}}
    """)
    assert test()[0] == 0
    a1111.stop()
    shutil.rmtree(home / "blobs", ignore_errors=True)
    assert (test("--replay")[0], Path("outputs").exists()) == (0, False)


def test_times_reports_how_often_each_model_passes(test, ollama):
    ollama.install("steady")
    moods = itertools.cycle(["content", "cross", "cross", "cross"])
    ollama.answer = lambda body: (
        next(moods) if "tiny" in body["model"] and "Why" in str(body) else "content"
    )
    graph = write(PURR.replace('purr?"}', 'purr?", temperature: 0}'))
    code, said = test(
        graph, "--times", 4, "--model", "tiny", "--model", "steady", "--junit", "r.xml"
    )
    assert code == 1
    assert (
        '✗ about cats: 1 of 4 passed (25%) with tiny\n      3× answer should contain "content"'
        in said
    )
    assert "✓ about cats: 4 of 4 passed (100%) with steady" in said
    assert not Path("graph.recordings").exists()
    (suite,) = junitparser.JUnitXml.fromfile("r.xml")
    assert (suite.tests, suite.failures) == (8, 3)
    assert [case.name for case in suite if not case.is_passed] == [
        f"about cats [tiny] #{number}" for number in (2, 3, 4)
    ]


def test_a_model_that_the_graph_names_is_not_passed_off_as_another(test, ollama):
    ollama.install("other")
    ollama.answer = lambda body: "content"
    graph = write(PURR.replace("with: {", "with: {model: tiny, "))
    assert "no call went to other" in test(graph, "--model", "other")[1]


JUDGE = "def judge(got, value):\n    return {}\n"
CHECKS = [
    ("1.10", "1.10", ""),
    ('"7"', "007", 'got should be "007", but is "7"'),
    ("1", "true", "got should be true, but is 1"),
    ("0.30000000000000004", "0.3", ""),
    ('{"a": [1, 2]}', "{equals: {a: [1, 3]}}", "got.a.1 should be 3, but is 2"),
    ('{"a": 1, "b": 2}', "{equals: {a: 1}}", "got.b should be nothing, but is 2"),
    ('["red fox", 12]', "{contains: [fox, 12], lacks: 1}", ""),
    ("null", "{contains: 'null'}", "should contain"),
    ('"As an AI"', "{lacks: AI}", 'got should lack "AI"'),
    ('"a\\u0001b"', "{matches: '^\\d'}", "should match"),
    ('{"age": "x"}', "{schema: {age: int}}", "does not fit the schema: at age"),
    ('{"age": 3}', "{schema: {type: object, required: [age]}}", ""),
    ("3", json.dumps({"proc": JUDGE.format("str(got) == value")}), ""),
    ("3", json.dumps({"proc": JUDGE.format("'too small'")}), "got was rejected: too small"),
    ("3", json.dumps({"proc": JUDGE.format("None")}), "its proc gave null"),
    ("3", json.dumps({"proc": "def f(x):\n    assert x > 3, 'low'"}), "AssertionError: low"),
]


def test_each_kind_of_check(test):
    cases = "".join(
        f"  c{number}: {{inputs: {{value: '{value}'}}, expect: {{got: {expected}}}}}\n"
        for number, (value, expected, _) in enumerate(CHECKS)
    ).replace("'1.10'", "'\"1.10\"'")
    write(
        "inputs: {value: text}\noutputs: {got: parse.result}\nnodes:\n  parse:\n    type: proc\n"
        '    code: "import json\\ndef parse(value): return json.loads(value)"\n'
        f"    from: {{value: inputs.value}}\ntests:\n{cases}"
        "  broken: {inputs: {value: x}, fails: JSONDecodeError}\n"
        "  whole: {inputs: {value: '1'}, fails: JSONDecodeError}\n"
    )
    assert test("--junit", "r.xml")[0] == 1
    (suite,) = junitparser.JUnitXml.fromfile("r.xml")
    got = [case.result[0].message if case.result else "" for case in suite]
    for message, wanted in zip(got, [*(one[2] for one in CHECKS), "", "did not fail"], strict=True):
        assert wanted in message if wanted else not message, (wanted, message)


def test_a_case_answers_questions(test):
    write("""
        nodes: {sure: {type: ask, with: {prompt: Sure?, yes_or_no: true}}}
        outputs: {sure: sure.data}
        tests:
          agrees: {answers: {sure: yes}, expect: {sure: true}}
          silent: {}
    """)
    said = test()[1]
    assert "✓ agrees" in said
    assert "node 'sure' asks \"Sure?\". Give the case an answer" in said
    assert test("--case", "agrees")[0] == 0


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("answer: {c", "anser: {c", "graph.yaml:11: case 'about cats', 'anser': the graph has no"),
        ("contains", "contain", "Did you mean 'contains'?"),
        ("contains: content", "matches: '('", "takes a regular expression"),
        ("contains: content", "proc: 'def f(a, b): pass'", "'b' is no output or input"),
        ("expect:", "expected:", "Did you mean 'expect'?"),
        ("{animal: cats}", "{}", "needs the input 'animal'"),
        ("tests:", "x-tests:", "There are no cases"),
    ],
)
def test_a_mistake_in_a_case_is_no_pass(test, old, new, message):
    code, said = test(write(PURR.replace(old, new)))
    assert (code, message in said) == (2, True), said
