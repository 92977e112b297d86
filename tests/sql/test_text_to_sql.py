import json
import re
from pathlib import Path

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

import wireloom
from support.models import held_to, real_server
from support.one_node import call, failure, set_limits
from support.servers import End, Thinking
from wireloom.errors import RunFailed
from wireloom.files import bundled
from wireloom.settings import Limits
from wireloom.values import Table
from wireloom_nodes.sql.address import Database
from wireloom_nodes.sql.engines import QueryError, open_session
from wireloom_nodes.sql.schema import read_schema, sample
from wireloom_nodes.sql.writer.doubts import doubts
from wireloom_nodes.sql.writer.grammar import pattern
from wireloom_nodes.sql.writer.mending import mend, parse
from wireloom_nodes.sql.writer.reading import Reading, places

JOINED = "orders o JOIN customers c ON c.id = o.customer_id"


@pytest.fixture(scope="module")
def read():
    def sampled(session):
        sample(session, (schema := read_schema(session)).values())
        return schema

    shop = Database("sqlite", str(bundled("graphs") / "shop.sqlite"))
    schema = open_session(shop, Limits()).perform(sampled)
    values = {place: one.values for place, one in places(schema) if one.kind == "text"}
    return lambda question: Reading(question, schema, values)


def written(database, question, **more):
    found = call(
        "text_to_sql",
        ["query", "doubts", "usage"],
        {"database": database, "question": question, **more},
    )
    return found | {"rows": call("sql", "rows", {"database": database}, query=found["query"]).rows}


@pytest.mark.parametrize(
    ("question", "query", "rows"),
    [
        (
            "What did Ada pay in total?",
            "SELECT SUM(total) FROM `order` WHERE user_name = 'ada'",
            [[14.5]],
        ),
        (
            "How many orders were placed in 2025?",
            "SELECT COUNT(*) FROM orders WHERE YEAR(placed) = 2025",
            [[2]],
        ),
        (
            "How many orders come from Cork?",
            "SELECT COUNT(*) FROM orders JOIN users ON orders.id = users.id WHERE name = 'Cork'",
            [[1]],
        ),
        (
            "How many users in Oslo have orders?",
            (
                "Sure:\n```sql\nSELECT COUNT(*) FROM users u JOIN orders o ON u.id = o.user_id "
                "WHERE city = 'Oslo';\n```"
            ),
            [[1]],
        ),
    ],
)
def test_names_values_dates_and_joins_are_mended(ollama, database, question, query, rows):
    ollama.answer = lambda _: query
    found = written(database, question)
    assert (found["rows"], found["doubts"], found["usage"]["calls"]) == (rows, [], 2)


def test_the_prompt_has_samples_examples_that_run_and_the_values_asked_about(ollama, sqlite):
    ollama.answer = lambda _: "SELECT name FROM users WHERE city = 'Cork'"
    written(sqlite, "Who lives in cork?")
    system, *examples, asked = (message["content"] for message in ollama.chats[0]["messages"])
    assert "e.g. 'paid', 'open'" in system and "hunter" not in system
    assert asked == "Who lives in cork?\n(users.city = 'Cork')"
    assert len(examples) > 2
    for query in examples[1::2]:
        call("sql", "rows", {"database": sqlite}, query=query)


def test_an_error_goes_back_and_results_are_voted_on(ollama, sqlite):
    count = "SELECT COUNT(*) FROM {} WHERE id > 0 AND id < {}".format
    ollama.say("SELECT nonsense(1)", count("users", 2), count("users", 9), count("orders", 9))
    found = written(sqlite, "Wie viele Leute gibt es?")
    assert "no such function" in ollama.prompts[1]
    assert (found["rows"], found["usage"]["calls"]) == ([[3]], 4)


def test_a_doubtful_query_loses_to_a_sound_one_and_else_is_flagged(ollama, sqlite):
    everything, paid = "SELECT COUNT(*) FROM orders", " WHERE status = 'paid'"
    ollama.answer = lambda body: (
        json.dumps({"sql": everything + paid}) if held_to(body) else everything
    )
    assert written(sqlite, "How many orders are paid?")["rows"] == [[2]]
    ollama.answer = lambda _: everything
    flagged = written(sqlite, "Count the paid orders.")
    assert flagged["doubts"] == ["It does not use orders.status = 'paid'."]


def test_a_capable_model_keeps_its_own_query(ollama, sqlite):
    query = (
        "WITH t AS (SELECT user_id, SUM(total) AS s FROM orders GROUP BY 1) SELECT MAX(s) FROM t"
    )
    ollama.answer = lambda body: (
        '{"sql": "SELECT MAX(total) FROM orders"}' if held_to(body) else query
    )
    assert written(sqlite, "What is the most that one user has spent?")["query"] == query


def test_only_a_model_that_thinks_gets_room_for_a_long_reply(ollama, sqlite):
    ollama.answer = lambda _: [Thinking("Hm."), "SELECT COUNT(*) FROM users"]
    ollama.say([Thinking("Hm"), End("length", 700)])
    assert written(sqlite, "How many users are there?")["rows"] == [[3]]
    assert [chat["options"]["num_predict"] for chat in ollama.chats] == [700, 4096, 4096]


def test_a_model_cannot_write_and_no_query_is_a_failure(ollama, sqlite):
    ollama.answer = lambda _: "WITH t AS (SELECT 1) DELETE FROM orders"
    assert "in 2 tries" in failure(
        "text_to_sql", {"database": sqlite, "question": "Drop it", "tries": 2}
    )
    assert call(
        "sql", "rows", {"database": sqlite, "query": "SELECT COUNT(*) FROM orders"}
    ).rows == [[3]]


@pytest.mark.parametrize(
    ("question", "right", "wrong"),
    [
        (
            "Which kettles cost over 30?",
            "SELECT price FROM products WHERE name = 'Kettle' AND price > 30",
            "SELECT price FROM products WHERE name = 'Kettle' AND price < 30",
        ),
        (
            "Which is the cheapest product?",
            "SELECT name FROM products ORDER BY price ASC LIMIT 1",
            "SELECT name FROM products ORDER BY price DESC LIMIT 1",
        ),
        (
            "How many orders per status?",
            "SELECT status, COUNT(*) FROM orders GROUP BY status",
            "SELECT COUNT(*) FROM orders",
        ),
        (
            "What is the average stock?",
            "SELECT AVG(stock) FROM products",
            "SELECT AVG(id) FROM products",
        ),
        (
            "How many completed orders are there?",
            "SELECT COUNT(*) FROM orders WHERE status = 'delivered'",
            "SELECT COUNT(*) FROM orders",
        ),
        (
            "What is the revenue by country?",
            "SELECT country, SUM(total) FROM orders GROUP BY country",
            f"SELECT country, SUM(quantity) FROM {JOINED} GROUP BY country",
        ),
    ],
)
def test_the_pattern_and_the_doubts_both_tell_right_from_wrong(read, question, right, wrong):
    reading = read(question)
    for query, is_right in ((right, True), (wrong, False)):
        mend(tree := parse(query, "sqlite"), reading, "sqlite", [])
        assert bool(doubts(tree, reading, Table(["a"], [[1]]))) != is_right
        assert bool(re.fullmatch(pattern(reading), query)) == is_right


def test_no_pattern_is_forced_on_what_it_cannot_say(read):
    for question in ("Who lives in Tokyo?", "What share of orders is late?", "Sales in March?"):
        assert pattern(read(question)) is None


WORDS = (
    "how many|which|who|the|orders|price|by|each|top|3|2025|over|not|most|Oslo|"
    "average|month|(|İ|total"
)
TOKENS = (
    "orders|products|o.id|price|*|,|COUNT(*)|SUM(total)|JOIN customers|ON|WHERE|=|"
    "'Oslo'|2025|order_date|GROUP BY|ORDER BY|LIMIT 1|IN (SELECT id FROM orders)"
)


@settings(max_examples=300)
@given(
    *(
        st.lists(st.sampled_from(one.split("|")), max_size=n)
        for one, n in ((WORDS, 9), (TOKENS, 2), (TOKENS, 4))
    )
)
def test_any_question_and_any_query_can_be_reviewed(read, words, shown, rest):
    reading = read(" ".join(words))
    assert "()" not in re.compile(pattern(reading) or "").pattern
    if tree := parse(f"SELECT {' '.join(shown)} FROM orders o {' '.join(rest)}", "sqlite"):
        try:
            mend(tree, reading, "sqlite", [])
        except QueryError:
            return
        assert all(doubt.text for doubt in doubts(tree, reading, Table([], [])))


def test_a_real_model_is_held_to_the_pattern(sqlite, monkeypatch):
    monkeypatch.setenv("OLLAMA_HOST", real_server("WIRELOOM_TEST_OLLAMA"))
    found = written(sqlite, "How many orders are paid?", model="small-a", tries=2)
    assert found["rows"] == [[2]]


def team(engineer, verdicts):
    def answer(body):
        said = json.dumps(body["messages"])
        if "approved" in str(held_to(body)):
            return json.dumps({"approved": verdicts.pop(0)})
        return "Leave out the open ones." if "must do instead" in said else engineer(said)

    return answer


def test_analytics_writes_the_real_rows_after_the_manager_sends_a_query_back(ollama, database):
    query = "SELECT name, total FROM users JOIN orders ON users.id = user_id"
    ollama.answer = team(
        lambda said: query + " WHERE status = 'paid'" * ("open ones" in said), [False, True]
    )
    outputs = wireloom.load("analytics").run(question="Zeig Namen und Beträge", database=database)
    rows = [{"name": "Ada", "total": 10.5}, {"name": "O'Neil", "total": 7.0}]
    assert outputs["approved"] and outputs["rows"].records() == rows
    assert json.loads(Path(outputs["json_file"]).read_text()) == rows
    assert yaml.safe_load(Path(outputs["yaml_file"]).read_text()) == rows
    assert "| O'Neil | 7.0 |" in Path(outputs["text_file"]).read_text()


def test_analytics_sends_the_analysts_error_back_to_the_engineer(ollama, home):
    set_limits(home, table_rows=100)
    ollama.answer = team(
        lambda said: "SELECT id FROM orders" + " LIMIT 2" * ("table_rows" in said), [True]
    )
    with pytest.warns(UserWarning, match="table_rows"):
        assert len(wireloom.load("analytics").run(question="Zeig Bestellungen")["rows"]) == 2
    ollama.answer = team(lambda _: "SELECT id FROM orders", [])
    with pytest.raises(RunFailed):
        wireloom.load("analytics").run(question="Zeig alle Bestellungen")
