import sqlite3
from contextlib import closing

import psycopg

from support.one_node import call


def test_definitions_have_keys_and_samples_but_no_secrets(database):
    found = call("sql_tables", ["text", "names"], {"database": database})
    text = found["text"].lower()
    assert found["names"] == ["orders", "users"]
    assert "id integer primary key" in text and "user_id integer references users (id)" in text
    assert "-- e.g. 'oslo', 'cork'" in text and "hunter" not in text
    assert "e.g." not in call("sql_tables", "text", {"database": database, "samples": 0})


def test_postgres_schemas_comments_odd_names_and_wide_keys(postgres):
    with psycopg.connect(postgres) as link:
        link.execute("""
            CREATE SCHEMA hr;
            CREATE TABLE hr."Shift" ("order" int, "Day Name" text,
                PRIMARY KEY ("order", "Day Name"));
            CREATE TABLE hr.swap (a int, b text, FOREIGN KEY (a, b) REFERENCES hr."Shift");
            COMMENT ON COLUMN hr.swap.a IS 'who\nswaps';
            CREATE VIEW broken AS SELECT 1 / (id - 1) AS ratio FROM users;
        """)
    text = call("sql_tables", "text", {"database": postgres})
    assert 'FOREIGN KEY (a, b) REFERENCES hr."Shift" ("order", "Day Name")' in text
    assert "a integer, -- who swaps\n" in text and "ratio integer" in text and "'Oslo'" in text


def test_the_needed_tables_are_chosen_from_many_with_those_that_join_them():
    fillers = "server invoice warehouse ticket campaign vehicle contract sensor payroll recipe"
    with closing(sqlite3.connect("big.db")) as link:
        link.executescript("""
            CREATE TABLE physicians (id INTEGER PRIMARY KEY, name TEXT);
            CREATE TABLE medications (id INTEGER PRIMARY KEY, name TEXT);
            CREATE TABLE t_0042 (a REFERENCES Physicians, b REFERENCES medications);
        """)
        for name in fillers.split():
            link.executescript(f"CREATE TABLE {name} (id, name); CREATE TABLE {name}_log (id, at);")
    asked = {"database": "big.db", "question": "Which doctors give which drugs?", "limit": 3}
    assert set(call("sql_tables", "names", asked)) == {"physicians", "medications", "t_0042"}
