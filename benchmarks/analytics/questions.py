"""Model-written questions, each with a query that answers it, and how an answer is marked."""

import itertools
import sqlite3
from collections import Counter
from contextlib import closing
from pathlib import Path
from typing import NamedTuple


class Question(NamedTuple):
    database: str
    part: str
    text: str
    query: str


def questions():
    lines = Path(__file__).with_name("questions.tsv").read_text("utf-8").splitlines()
    return [Question(*line.split("\t")) for line in lines[1:]]


def _plain(row):
    return tuple(round(cell, 1) if isinstance(cell, float) else cell for cell in row)


def is_right(question, database, rows):
    """The same rows as the reference gives. Order, column names and extra columns don't count."""
    with closing(sqlite3.connect(database)) as connection:
        wanted = [_plain(row) for row in connection.execute(question.query)]
    if not rows or len(rows) != len(wanted):
        return False
    return any(
        Counter(_plain(row[i] for i in columns) for row in rows) == Counter(wanted)
        for columns in itertools.permutations(range(len(rows[0])), len(wanted[0]))
    )
