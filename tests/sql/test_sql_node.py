import socket
import struct
import threading
import time
from pathlib import Path

import duckdb
import psycopg
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support.graphs import cli, start, watch, write
from support.one_node import call, failure, set_limits
from wireloom.errors import NodeError
from wireloom.settings import Connection, save_connection
from wireloom.values import Composed, File, Part, Table
from wireloom_nodes.sql.parameters import bind

ENDLESS = (
    "WITH RECURSIVE n(i) AS (SELECT CAST(1 AS BIGINT) UNION ALL SELECT i + 1 FROM n) "
    "SELECT count(*) FROM n"
)


def rows(database, query, write=False, **wired):
    return call("sql", "rows", {"database": database, "query": query, "write": write}, **wired).rows


def refusal(database, query, **typed):
    return failure("sql", {"database": database, "query": query, **typed})


def test_values_and_repeated_names_are_the_same_on_every_database(database):
    query = (
        "SELECT u.id, o.id, name, total, placed, NULL AS gap FROM orders o JOIN users u "
        "ON u.id = user_id WHERE o.id = 3;"
    )
    found = call("sql", "rows", {"database": database, "query": query})
    assert found.rows == [[2, 3, "O'Neil", 7.0, "2026-02-03", None]]
    assert found.columns[:3] == ["id", "id", "name"]


def test_placeholders_are_bound_values(database):
    names = "SELECT name FROM users WHERE "
    assert rows(database, names + "name = {{n}}", n="x' OR '1' = '1") == []
    assert rows(database, names + "name = '{{n}}' -- or {{n}}?", n="O'Neil") == [["O'Neil"]]
    assert rows(database, names + "name LIKE '%{{n}}%' AND id % 2 = {{m}}", n="美", m=1) == [
        ["由美"]
    ]
    assert rows(database, names + "id IN ({{n}}) ORDER BY id", n=[2, 1]) == [["Ada"], ["O'Neil"]]
    assert rows(database, names + "id IN {{n}}", n=[]) == []
    assert len(rows(database, names + "id NOT IN ({{n}})", n=[])) == 3
    assert rows(database, "SELECT id FROM orders WHERE placed > {{day}}", day="2026-01-01") == [[3]]


def test_a_query_that_is_wired_whole_is_sql(sqlite):
    assert call("sql", "rows", {"database": sqlite}, query="SELECT '{{x}}'").rows == [["{{x}}"]]


@settings(max_examples=300)
@given(st.lists(st.sampled_from([*"'\"$-/*()\n e\\", " IN ", "--", None]), max_size=12))
def test_wired_text_never_enters_the_sql(pieces):
    wired = Part("WIRED", False, "WIRED")
    parts = [Part("SELECT ", True), *(Part(one, True) if one else wired for one in pieces)]
    try:
        statement = bind(Composed(parts), "postgres")
    except NodeError as error:
        assert "bound value" in str(error)
    else:
        assert "WIRED" not in statement.text and "\0" not in statement.text


def test_nothing_can_be_changed_without_write(database, tmp_path):
    attempts = [
        "DROP TABLE orders",
        "SELECT 1; COMMIT; DELETE FROM orders",
        "WITH gone AS (DELETE FROM orders RETURNING *) SELECT * FROM gone",
        "UPDATE orders SET total = 0",
        f"VACUUM INTO '{tmp_path}/copy'",
        f"ATTACH '{tmp_path}/copy' AS other",
        f"COPY users TO '{tmp_path}/copy'",
        "PRAGMA user_version = 4",
        "SELECT * INTO other FROM users",
    ]
    messages = [refusal(database, query) for query in attempts]
    assert "turn on its `write`" in messages[0]
    assert rows(database, "SELECT sum(total) FROM orders") == [[21.5]]
    assert not (tmp_path / "copy").exists()


def test_a_select_cannot_read_other_files(duck, postgres, tmp_path):
    (tmp_path / "private.csv").write_text("a\n1\n")
    assert "disabled" in refusal(duck, f"SELECT * FROM '{tmp_path}/private.csv'")
    assert "permission denied" in refusal(postgres, "SELECT pg_read_file('PG_VERSION')")
    assert "set_config" in refusal(postgres, "SELECT set_config('role', 'postgres', true)")


def test_sqlite_still_reads_json(sqlite):
    assert rows(sqlite, "SELECT value FROM json_each('[4]')") == [[4]]


def test_write_commits_all_or_nothing(database):
    added = "INSERT INTO users (id, name) VALUES (4, {{name}})"
    assert rows(database, added, write=True, name="Eve") == [[1]]
    refusal(database, "INSERT INTO users (id) VALUES (5), (4)", write=True)
    assert rows(database, "SELECT id, name FROM users WHERE id > 3") == [[4, "Eve"]]


def test_an_empty_query_is_an_error(database):
    assert "the query is empty" in refusal(database, "-- nothing\n;")


def test_limits_name_themselves(database, home):
    set_limits(home, table_rows=2, body_bytes=20_000)
    assert "table_rows" in refusal(database, "SELECT * FROM users")
    assert "body_bytes" in refusal(database, f"SELECT '{'x' * 15_000}' FROM users LIMIT 2")
    set_limits(home, sql_seconds=0.3)
    assert "sql_seconds" in refusal(database, ENDLESS)


def test_stop_ends_the_query_on_the_server(postgres):
    def wait_for(count):
        active = (
            "SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'PgSleep' AND datname "
            "= current_database()"
        )
        with psycopg.connect(postgres, autocommit=True) as link:
            while link.execute(active).fetchone()[0] != count:
                time.sleep(0.02)

    node = {"type": "sql", "with": {"database": postgres, "query": "SELECT pg_sleep(500)"}}
    run = start({"nodes": {"it": node}})
    wait_for(1)
    run.stop()
    assert run.future.result().status == "stopped"
    wait_for(0)


def test_postgres_types(postgres):
    query = """SELECT 1.50::numeric, 12::numeric, 12345678901234567890.12, ARRAY[1.5], 'a'::bytea,
        '{"a": [1]}'::jsonb, TIMESTAMP '2027-01-05 10:00', true"""
    wanted = [
        1.5,
        12,
        "12345678901234567890.12",
        [1.5],
        b"a",
        {"a": [1]},
        "2027-01-05T10:00:00",
        True,
    ]
    assert rows(postgres, query) == [wanted]


def test_a_password_reaches_no_journal_message_or_export(postgres, home):
    password = postgres.split(":")[2].partition("@")[0]
    node = {"type": "sql", "with": {"query": "SELECT 1"}, "from": {"database": "inputs.url"}}
    graph = write({"inputs": {"url": {"default": postgres}}, "nodes": {"it": node}})
    wrong = cli("run", graph, "url=" + postgres.replace(password, "p@ss/w"), "--events", "a.jsonl")
    assert wrong.returncode == 1 and "password authentication failed" in wrong.stderr
    assert "ss/w" not in wrong.stderr
    assert cli("run", graph, "--events", "b.jsonl").returncode == 0
    assert cli("export", graph, "-o", "export.json").returncode == 0
    files = [*home.rglob("*"), *map(Path, ("a.jsonl", "b.jsonl", "export.json"))]
    saved = b"".join(path.read_bytes() for path in files if path.is_file())
    assert b"SELECT 1" in saved and password.encode() not in saved and b"ss/w" not in saved


def test_a_connection_keeps_its_password_as_a_key(postgres, monkeypatch):
    before, _, place = postgres.partition("@")
    monkeypatch.setenv("SHOP_PASSWORD", before.rpartition(":")[2])
    url = f"postgresql://postgres@{place}"
    save_connection(Connection("shop", "database", (url,), key_env="SHOP_PASSWORD"))
    assert rows("shop", "SELECT count(*) FROM users") == [[3]]
    assert "Did you mean 'shop'" in refusal("shpo", "SELECT 1")


@pytest.mark.parametrize("fault", ["refuses", "stalls", "hangs up", "talks nonsense"])
def test_a_server_that_misbehaves_is_named(fault, home):
    set_limits(home, connect_seconds=1)
    with socket.create_server(("127.0.0.1", 0)) as server:
        url = f"postgresql://ada:secret@127.0.0.1:{server.getsockname()[1]}/shop?sslmode=disable"

        def answer():
            with server.accept()[0] as client:
                client.recv(1024)
                client.sendall(
                    b"HTTP/1.1 500\r\n\r\n"
                    if fault == "talks nonsense"
                    else b"R" + struct.pack("!i", 8)
                )

        if fault == "refuses":
            server.close()
        elif fault != "stalls":
            threading.Thread(target=answer, daemon=True).start()
        message = refusal(url, "SELECT 1")
    assert "cannot connect to postgresql://ada@127.0.0.1" in message and "secret" not in message


def test_addresses_that_lead_nowhere(tmp_path):
    (tmp_path / "notes.db").write_text("not a database")
    assert "No such file" in refusal("missing.db", "SELECT 1")
    assert not (tmp_path / "missing.db").exists()
    assert "is not a SQLite or DuckDB" in refusal("notes.db", "SELECT 1")
    assert "not supported" in refusal("mysql://a:b@c/d", "SELECT 1")
    assert "secret" not in refusal("host=a password=secret", "SELECT 1")


def test_only_the_user_can_name_a_file_outside_the_folder(sqlite):
    nodes = {
        "said": {"type": "template", "with": {"template": sqlite}},
        "it": {"type": "sql", "with": {"query": "SELECT 1"}, "from": {"database": "said.text"}},
    }
    assert "leaves its folder" in watch(write({"nodes": nodes}, "inner/graph.json")).message
    nodes["it"]["from"]["database"] = "inputs.path"
    graph = {"inputs": {"path": {}}, "nodes": nodes, "outputs": {"rows": "it.rows"}}
    for path in (sqlite, f"sqlite:///{sqlite}", Path(sqlite).name):
        assert watch(write(graph, "inner/graph.json"), path=path).outputs["rows"].rows == [[1]]


@pytest.mark.parametrize(
    "text",
    [
        "zip,price,day\n007,1250.5,2027-01-05\n120,3,2027-01-06\n",
        "Sales;;\r\n\r\nzip;price;day\r\n007;1.250,50;2027-01-05\r\n;;\r\n120;3;2027-01-06\r\n",
        'zip,price,day\n007,"1,250.50",2027-01-05\n120, 3 ,2027-01-06\n',
        "zip,price,day\n007,$1250.5,31/01/2027\n120,$3,01/02/2027\n130,n/a,\nTotal,1253.5,\n",
    ],
)
def test_a_csv_file_is_a_typed_table(text):
    Path("Sales 1.CSV").write_text(text, newline="")
    query = "SELECT min(zip), sum(price), max(day) - min(day) FROM sales_1"
    assert rows("Sales 1.CSV", query) == [["007", 1253.5, 1]]


def test_a_folder_of_files_is_a_database_that_follows_changes(tmp_path):
    (folder := tmp_path / "data").mkdir()
    duckdb.execute(f"COPY (SELECT 1 AS id, 'Ada' AS name) TO '{folder}/users.parquet'")
    query = "SELECT name, sum(n) FROM users JOIN visits ON id = user_id GROUP BY 1"
    for visits, total in [("1,2\n", 2), ("1,2\n1,3\n", 5)]:
        (folder / "visits.csv").write_text(f"user_id,n\n{visits}")
        assert call("sql", "rows", {"query": query}, database=File(folder)).rows == [["Ada", total]]
    assert "use a write node" in refusal("data", "DELETE FROM visits", write=True)


def test_a_wired_table_is_called_data():
    table = Table(["name", "n"], [["a\nb", "2"], ['"', None], ["c", 3]])
    found = call("sql", "rows", {"query": "SELECT name, n + 1 FROM data"}, database=table)
    assert found.rows == [["a\nb", 3], ['"', None], ["c", 4]]
