"""The benchmark's SQLite databases, from fixed seeds: python databases.py FOLDER

All their people and firms are invented. `shop` is also the example's sample, graphs/shop.sqlite.
"""

import random
import sqlite3
import sys
from contextlib import closing
from datetime import date, timedelta
from pathlib import Path

FIRST = "Ada Bruno Chen Dara Elif Femi Greta Hugo Ines Jonas Kira Luis Mina Noor Otto Priya"
LAST = "Berg Costa Diaz Evans Fischer Haddad Ito Khan Larsen Moreau Novak Okafor"


def people(draw, count):
    return draw.sample([f"{a} {b}" for a in FIRST.split() for b in LAST.split()], count)


def day(draw, year, years):
    return str(date(year, 1, 1) + timedelta(draw.randrange(365 * years)))


def shop(draw):
    yield """
        CREATE TABLE customers (id INTEGER PRIMARY KEY, name TEXT, city TEXT, country TEXT,
            signup_date DATE);
        CREATE TABLE products (id INTEGER PRIMARY KEY, name TEXT, category TEXT, price REAL,
            stock INTEGER);
        CREATE TABLE orders (id INTEGER PRIMARY KEY, customer_id INTEGER REFERENCES customers (id),
            product_id INTEGER REFERENCES products (id), quantity INTEGER, total REAL,
            status TEXT, order_date DATE);
    """
    places = "Berlin:Germany Munich:Germany Paris:France Lyon:France Madrid:Spain Oslo:Norway"
    yield (
        "customers",
        [
            (name, *draw.choice(places.split()).split(":"), day(draw, 2022, 3))
            for name in people(draw, 40)
        ],
    )
    goods = {
        "Electronics": "Laptop,Monitor,Keyboard,Headphones,Webcam",
        "Furniture": "Standing Desk,Office Chair,Bookshelf",
        "Kitchen": "Kettle,Blender,Coffee Grinder,Toaster",
        "Stationery": "Notebook,Fountain Pen",
    }
    prices = [1199, 289, 79.5, 149, 59.9, 549, 229, 119, 39.9, 89, 64.5, 34, 6.5, 24]
    kinds = [(name, kind) for kind, names in goods.items() for name in names.split(",")]
    stocks = draw.sample(range(120), len(kinds))
    yield "products", [(*kind, *rest) for kind, *rest in zip(kinds, prices, stocks, strict=True)]
    orders = []
    for _ in range(220):
        product, quantity = draw.randrange(len(prices)), draw.choice([1, 1, 1, 2, 2, 3, 5])
        status = draw.choices(["delivered", "shipped", "pending", "cancelled"], [6, 2, 1, 1])[0]
        total = round(prices[product] * quantity, 2)
        orders.append(
            (draw.randint(1, 36), product + 1, quantity, total, status, day(draw, 2024, 2))
        )
    yield "orders", orders


def library(draw):
    yield """
        CREATE TABLE authors (author_id INTEGER PRIMARY KEY, name TEXT, nationality TEXT,
            birth_year INTEGER);
        CREATE TABLE books (book_id INTEGER PRIMARY KEY, title TEXT,
            author_id INTEGER REFERENCES authors, genre TEXT, pages INTEGER,
            published_year INTEGER);
        CREATE TABLE members (member_id INTEGER PRIMARY KEY, full_name TEXT, age INTEGER,
            membership TEXT);
        CREATE TABLE loans (loan_id INTEGER PRIMARY KEY, book_id INTEGER REFERENCES books,
            member_id INTEGER REFERENCES members, loan_date TEXT, returned_date TEXT, fine REAL);
    """
    names, nations = people(draw, 42), ["Irish", "Nigerian", "Japanese", "Chilean"]
    years = draw.sample(range(1930, 1990), 12)
    yield "authors", [(names[i], draw.choice(nations), years[i]) for i in range(12)]
    titles = [
        f"The {first} {second}"
        for first in ("Silent", "Glass", "Winter", "Hollow", "Amber", "Distant")
        for second in ("Harbour", "Orchard", "Signal", "Garden", "River", "Tower")
    ]
    genres, pages = ["mystery", "fantasy", "poetry", "history"], draw.sample(range(90, 800), 36)
    yield (
        "books",
        [
            (title, draw.randint(1, 12), draw.choice(genres), pages.pop(), draw.randint(1992, 2023))
            for title in titles
        ],
    )
    ages, levels = draw.sample(range(12, 80), 30), ["standard", "student", "premium"]
    yield "members", [(name, ages.pop(), draw.choice(levels)) for name in names[12:]]
    loans = []
    for _ in range(150):
        lent = day(draw, 2024, 2)
        back = str(date.fromisoformat(lent) + timedelta(draw.randint(3, 40)))
        back, fine = draw.choice([back] * 5 + [None]), draw.choice([0, 0, 0, 0.5, 1.5, 4])
        loans.append((draw.randint(1, 33), draw.randint(1, 28), lent, back, fine))
    yield "loans", loans


def airline(draw):
    yield """
        CREATE TABLE Airline (AirlineId INTEGER PRIMARY KEY, Name TEXT, Country TEXT,
            Founded INTEGER);
        CREATE TABLE Pilot (PilotId INTEGER PRIMARY KEY, Name TEXT, Rank TEXT, Salary INTEGER,
            AirlineId INTEGER REFERENCES Airline (AirlineId));
        CREATE TABLE Flight (FlightId INTEGER PRIMARY KEY,
            PilotId INTEGER REFERENCES Pilot (PilotId),
            Origin TEXT, Destination TEXT, DistanceKm INTEGER, DelayMinutes INTEGER,
            Passengers INTEGER);
    """
    yield (
        "Airline",
        [
            ("Nordwind Air", "Sweden", 1987),
            ("Blue Heron", "Canada", 2004),
            ("Sol Express", "Portugal", 1995),
            ("Maple Jet", "Canada", 2011),
        ],
    )
    ranks, pay = ["Captain", "First Officer"], draw.sample(range(60_000, 160_000, 500), 22)
    yield (
        "Pilot",
        [(name, draw.choice(ranks), pay.pop(), draw.randint(1, 4)) for name in people(draw, 22)],
    )
    cities = ["Lisbon", "Toronto", "Stockholm", "Dublin", "Rome", "Vienna"]
    yield (
        "Flight",
        [
            (
                *(draw.randint(1, 22), *draw.sample(cities, 2), draw.randint(500, 6500)),
                *(draw.choice([0, 0, draw.randint(1, 180)]), draw.randint(40, 290)),
            )
            for _ in range(180)
        ],
    )


def firm(draw):
    yield """
        CREATE TABLE dept (id INTEGER PRIMARY KEY, dept_name TEXT, location TEXT);
        CREATE TABLE staff (id INTEGER PRIMARY KEY, name TEXT, dept_id INTEGER REFERENCES dept,
            manager_id INTEGER REFERENCES staff, hourly_rate REAL, hired DATE, is_remote INTEGER);
        CREATE TABLE project (id INTEGER PRIMARY KEY, title TEXT, budget INTEGER, state TEXT);
        CREATE TABLE timesheet (id INTEGER PRIMARY KEY, staff_id INTEGER REFERENCES staff,
            project_id INTEGER REFERENCES project, hours REAL, worked_on DATE);
    """
    yield "dept", [("Design", "Leeds"), ("Research", "Ghent"), ("Legal", "Leeds")]
    rates, staff = draw.sample(range(30, 120), 24), []
    for at, name in enumerate(people(draw, 24)):
        manager = draw.randint(1, 3) if at > 2 else None
        staff.append(
            (name, draw.randint(1, 3), manager, rates[at], day(draw, 2018, 7), at % 3 == 1)
        )
    yield "staff", staff
    titles, states = ["Apollo", "Borealis", "Cedar", "Delta", "Ember"], ["open", "closed"]
    yield "project", [(one, draw.randint(5, 90) * 1000, draw.choice(states)) for one in titles]
    hours = [(draw.randint(1, 21), draw.randint(1, 5), draw.randint(1, 16) / 2) for _ in range(160)]
    yield "timesheet", [(*entry, day(draw, 2025, 1)) for entry in hours]


def build(folder):
    """Each database's path, by name."""
    folder.mkdir(parents=True, exist_ok=True)
    paths = {}
    for make in (shop, library, airline, firm):
        path = paths[make.__name__] = folder / f"{make.__name__}.sqlite"
        if path.exists():
            continue
        definitions, *tables = make(random.Random(make.__name__))
        with closing(sqlite3.connect(path)) as database, database:
            database.executescript(definitions)
            for table, rows in tables:
                marks = ", ?" * len(rows[0])
                database.executemany(f"INSERT INTO {table} VALUES (NULL{marks})", rows)
    return paths


if __name__ == "__main__":
    build(Path(sys.argv[1]))
