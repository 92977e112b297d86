"""How often the tables that a question needs are chosen from 500: python many_tables.py FOLDER

The benchmark's ten tables stand among 490 others: those of 22 more departments, and for each of
the ten some look-alikes that refer to it, such as `customer_notes`. It uses no language model.
"""

import random
import sqlite3
import sys
from collections import Counter
from contextlib import closing
from pathlib import Path

import sqlglot
from databases import build
from questions import questions

import wireloom

DEPARTMENTS = {
    "hr": "employee salary_band contract leave_request",
    "clinic": "patient doctor appointment prescription",
    "school": "student teacher course exam",
    "fleet": "vehicle driver trip repair",
    "hotel": "guest room booking stay",
    "bank": "account card transfer mortgage",
    "crm": "lead contact opportunity campaign",
    "support": "ticket agent article survey",
    "stock": "warehouse shelf shipment supplier",
    "billing": "invoice payment refund tax_rate",
    "web": "visitor session page click",
    "music": "artist album track playlist",
    "sport": "team player match stadium",
    "farm": "field crop harvest machine",
    "legal": "client case hearing lawyer",
    "energy": "meter reading tariff outage",
    "estate": "property tenant lease viewing",
    "lab": "sample experiment instrument result",
    "cinema": "film screening seat actor",
    "rail": "station train route fare",
    "cafe": "dish ingredient menu reservation",
    "insure": "policy claim broker premium",
}
COLUMNS = (
    "name status amount total price quantity category city country title description type "
    "start_date end_date rating code notes email duration year"
)
COMPANIONS = ("history", "notes", "tags", "audit_log", "attachments")
DATABASES = ("shop", "library", "airline")
TABLES = 500


def big_database(folder):
    path, draw = folder / "many.sqlite", random.Random(1)
    path.unlink(missing_ok=True)
    statements, ours, others = [], [], []
    for small in map(build(folder).get, DATABASES):
        with closing(sqlite3.connect(small)) as database:
            for name, statement in database.execute("SELECT name, sql FROM sqlite_master"):
                ours.append(name)
                statements.append(statement)

    def add(name, parent):
        columns = ["id INTEGER PRIMARY KEY", *draw.sample(COLUMNS.split(), draw.randint(3, 7))]
        columns += [f"{parent.lower().removesuffix('s')}_id REFERENCES {parent}"] if parent else []
        statements.append(f"CREATE TABLE {name} ({', '.join(columns)})")

    for department, things in DEPARTMENTS.items():
        names = [f"{department}_{thing}" for thing in things.split()]
        for at, name in enumerate(names):
            add(name, draw.choice(names[:at]) if at else "")
        others += names
    for parent in ours + others:
        for kind in draw.sample(COMPANIONS, 5 if parent in ours else 4):
            add(f"{parent.lower().removesuffix('s')}_{kind}", parent)
    with closing(sqlite3.connect(path)) as database:
        database.executescript(f"BEGIN; {';'.join(statements[:TABLES])}; COMMIT")
        assert database.execute("SELECT count(*) FROM sqlite_master").fetchone() == (TABLES,)
    return path


def main(folder):
    path, found, asked = big_database(folder), Counter(), Counter()
    chooser = wireloom.load(Path(__file__).with_name("chooser.yaml"))
    for question in (one for one in questions() if one.database in DATABASES):
        needed = {
            table.name for table in sqlglot.parse_one(question.query).find_all(sqlglot.exp.Table)
        }
        chosen = chooser.run(question=question.text, database=str(path))["names"]
        asked[question.part] += 1
        found[question.part] += needed <= set(chosen)
        if missing := needed - set(chosen):
            print(f"{question.part}: {question.text} lacks {', '.join(missing)}")
    for part, count in asked.items():
        print(f"{part}: all needed tables were chosen for {found[part]} of {count} questions")


if __name__ == "__main__":
    main(Path(sys.argv[1]).absolute())
