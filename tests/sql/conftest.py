import sqlite3
import uuid
from contextlib import closing

import duckdb
import psycopg
import pytest

from support.models import real_server

SHOP = """
    CREATE TABLE users (id INTEGER PRIMARY KEY, name TEXT, city TEXT, password_hash TEXT);
    CREATE TABLE orders (id INTEGER PRIMARY KEY, user_id INTEGER REFERENCES users (id),
        total DOUBLE PRECISION, status TEXT, placed DATE);
    INSERT INTO users VALUES (1, 'Ada', 'Oslo', 'hunter2'), (2, 'O''Neil', 'Cork', 'hunter3'),
        (3, '由美', 'Oslo', 'hunter4');
    INSERT INTO orders VALUES (1, 1, 10.5, 'paid', '2025-01-05'), (2, 1, 4, 'open', '2025-06-01'),
        (3, 2, 7, 'paid', '2026-02-03');
"""


@pytest.fixture
def postgres():
    """The URL of a database of this test's own."""
    server, name = real_server("WIRELOOM_TEST_POSTGRES"), f"test_{uuid.uuid4().hex}"
    url = f"{server.rpartition('/')[0]}/{name}"
    with psycopg.connect(server, autocommit=True) as admin:
        admin.execute(f"CREATE DATABASE {name}")
        with psycopg.connect(url) as link:
            link.execute(SHOP)
        yield url
        admin.execute(f"DROP DATABASE {name} WITH (FORCE)")


@pytest.fixture
def sqlite(tmp_path):
    with closing(sqlite3.connect(tmp_path / "shop 100% #1.db")) as link:
        link.executescript(SHOP)
    return str(tmp_path / "shop 100% #1.db")


@pytest.fixture
def duck(tmp_path):
    with duckdb.connect(tmp_path / "shop.duckdb") as link:
        link.execute(SHOP)
    return str(tmp_path / "shop.duckdb")


@pytest.fixture(params=["sqlite", "duck", "postgres"])
def database(request):
    return request.getfixturevalue(request.param)
