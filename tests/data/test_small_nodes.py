import pytest

from support.graphs import run
from support.one_node import call, failure
from wireloom.values import Table
from wireloom_nodes.data import text


def test_a_template_is_filled_once():
    typed = {"template": 'Answer as {"city": "…"}: {{question}}'}
    filled = call("template", "text", typed, question="what is {{secret}}?")
    assert filled == 'Answer as {"city": "…"}: what is {{secret}}?'


@pytest.mark.parametrize(("score", "expected"), [("9", ""), ("2", "low"), ("5", None)])
def test_first_joins_branches_that_compare_chose(score, expected):
    graph = """
        inputs: {score: {type: text}}
        nodes:
          high: {type: compare, with: {test: is more than, other: 5}, from: {value: inputs.score}}
          low: {type: compare, with: {test: is less than, other: 5}, from: {value: inputs.score}}
          a: {type: template, when: high.result, with: {template: ""}}
          b: {type: template, when: low.result, with: {template: low}}
          either: {type: first, from: {values: [a.text, b.text]}}
        outputs: {word: either.value}
    """
    assert run(graph, score=score) == {"word": expected}


@pytest.mark.parametrize(
    ("value", "test", "other", "expected"),
    [
        (" Yes\n", "equals", "yes", True),
        ("007", "equals", "7", False),
        ("7.0", "equals", 7, True),
        ("seven", "differs from", 7, True),
        (9007199254740993, "equals", 9007199254740992, False),
        ("It is APPROVED.", "contains", "approved", True),
        (["cats", "dogs"], "contains", "cat", False),
        ({"city": 1}, "contains", "city", True),
        ("No, sorry", "starts with", "no", True),
        ("a.png", "ends with", ".jpg", False),
        ("10", "is at least", "9", True),
        (0.3, "is at most", "0.3", True),
        (" \n", "is empty", "", True),
        ([], "is empty", "", True),
        (0, "is empty", "", False),
    ],
)
def test_compare(value, test, other, expected):
    assert call("compare", "result", {"test": test}, value=value, other=other) is expected


def test_compare_does_not_guess():
    assert call("compare", "result", {"value": "Yes", "other": "yes", "exact": True}) is False
    assert "compares numbers" in failure("compare", {"test": "is at most", "other": 5}, value="a 3")


def test_split_and_join():
    assert call("split", "parts", text=" a \r\n\r\nb\n") == ["a", "b"]
    assert call("split", "parts", {"separator": "\\n\\n"}, text="a\nb\n \nc") == ["a\nb", "c"]
    assert call("split", "parts", {"separator": ",", "tidy": False}, text="a,, b") == [
        "a",
        "",
        " b",
    ]
    assert call("join", "text", parts=["a", None, [1, "b"]]) == "a\n1\nb"
    assert call("join", "text", {"separator": ", "}, parts=["a", "b"]) == "a, b"


def test_finding():
    ports = ["found", "first", "matches", "groups"]
    found = call("regex_find", ports, {"pattern": r"^(?P<who>\w+): (\d)"}, text="Ann: 1\nBob: 2")
    assert (found["found"], found["first"]) == (True, "Ann: 1")
    assert found["groups"] == [{"who": "Ann", "group_2": "1"}, {"who": "Bob", "group_2": "2"}]
    typed = {"pattern": r"score: (\d+)", "ignore_case": True}
    assert call("regex_find", "matches", typed, text="Score: 10") == ["10"]
    nothing = call("regex_find", ports, typed, text="none")
    assert nothing == {"found": False, "first": "", "matches": [], "groups": []}


def test_wired_parts_of_a_pattern_and_a_replacement_are_plain_text():
    typed = {"pattern": "(a){{old}}", "replacement": r"\1{{new}}"}
    assert call("regex_replace", "text", typed, text="a.+ abc", old=".+", new=r"0\1") == r"a0\1 abc"
    assert call("regex_replace", "text", text="a1b22", pattern=r"\d+") == "ab"


def test_bad_and_catastrophic_patterns_fail_clearly(monkeypatch):
    assert "not valid" in failure("regex_find", {"pattern": "(", "text": ""})
    assert "group" in failure("regex_replace", {"pattern": "a", "replacement": r"\2", "text": "a"})
    monkeypatch.setattr(text, "PATTERN_SECONDS", 0.05)
    for node in ("regex_find", "regex_replace"):
        assert "took more than" in failure(node, {"pattern": "^(a|a)+$", "text": "a" * 60 + "!"})


FENCE = "```"
INNER = f'{{"code": "{FENCE}py\\nx = [1]\\n{FENCE}"}}'


@pytest.mark.parametrize(
    "reply",
    [
        INNER,
        f"{FENCE}json\n{INNER}\n{FENCE}",
        f"Here [as in [1]] it is:\n{FENCE}json\n{INNER}\n{FENCE}\nUse {{braces}} wisely.",
        f'<think>maybe {{"code": 1}}</think>Sure: {INNER}',
        INNER.replace("\\n", "\n"),
    ],
)
def test_json_is_found_and_a_fence_in_a_string_is_unchanged(reply):
    assert call("parse_json", "data", text=reply) == {"code": f"{FENCE}py\nx = [1]\n{FENCE}"}


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        ('{"people": [{"name": "Ann"}, {"na', "cut short"),
        ("{'a': [1]}", "broken"),
        ('{"a": 1} or {"a": 2}', "2 JSON values"),
        ("Sorry, no.", "no JSON"),
    ],
)
def test_a_fragment_never_passes_for_the_answer(reply, message):
    assert message in failure("parse_json", text=reply)


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ({"end": 3}, "[1, 2, 3]"),
        ({"end": 0}, "[]"),
        ({"start": 5, "end": 0, "step": -2}, "[5, 3, 1]"),
        ({"start": 0, "end": 0.3, "step": 0.1}, "[0.0, 0.1, 0.2, 0.3]"),
    ],
)
def test_range(typed, expected):
    assert repr(call("range", "numbers", typed)) == expected


def test_an_endless_range_is_refused():
    assert "step cannot be 0" in failure("range", {"end": 3, "step": 0})
    assert "set items" in failure("range", {"end": 1e15})


def test_base64():
    assert call("to_base64", "text", content="é?>") == "w6k/Pg=="
    for code in ("w6k/Pg==", "w6k_\nPg", "data:text/plain;base64,w6k/Pg=="):
        assert call("from_base64", "bytes", text=code) == "é?>".encode()
    assert "not base64" in failure("from_base64", text="what?!")


def test_tables_and_lists_from_lists():
    both = call("table", "rows", {"names": ["n", "same"]}, columns=[[1, 2], "x"])
    assert both == Table(["n", "same"], [[1, "x"], [2, "x"]])
    for columns in ([1, 2], [[1, 2]]):
        assert call("table", "rows", {"names": ["n"]}, columns=columns).rows == [[1], [2]]
    assert "a has 2, b has 1" in failure("table", {"names": ["a", "b"]}, columns=[[1, 2], [1]])
    assert call("interleave", "items", lists=[[1, 2], ["a", None], "-"]) == [
        1,
        "a",
        "-",
        2,
        None,
        "-",
    ]
    assert "need 2 cells" in failure("cross_table", cells=[1], down=[1], across=["a", "b"])
