"""Signs that a query which runs does not answer the question."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from sqlglot import exp

from wireloom.values import Table
from wireloom_nodes.sql.names import literal, stems
from wireloom_nodes.sql.writer.mending import COMPARISONS, own, place_of
from wireloom_nodes.sql.writer.reading import Reading

SLIGHT, GRAVE = 1, 3
_SIGNS = dict(zip(COMPARISONS, ("=", "!=", ">", ">=", "<", "<="), strict=True))
_ELABORATE = (exp.CTE, exp.Window, exp.Case, exp.Filter, exp.SetOperation, exp.Div, exp.Sub)


class Doubt(NamedTuple):
    weight: int
    text: str


def is_elaborate(tree: exp.Query) -> bool:
    """Beyond the shapes that the question's wording is matched against."""
    derived = any(
        isinstance(one.parent, exp.From | exp.Join) for one in tree.find_all(exp.Subquery)
    )
    return derived or bool(tree.find(*_ELABORATE)) or not isinstance(tree, exp.Select)


def _left_out(tree: exp.Query, reading: Reading) -> Iterator[Doubt]:
    written = [one.name.casefold().strip("%") for one in tree.find_all(exp.Literal)]
    for mention in reading.mentions:
        if not any(value.casefold() in written for value in mention.places.values()):
            place, value = next(iter(mention.places.items()))
            yield Doubt(GRAVE, f"It does not use {place.table}.{place.column} = {literal(value)}.")
    digits = {found for one in written for found in re.findall(r"\d+(?:\.\d*[1-9])?", one)}
    for number in reading.wording.numbers:
        if number.spelled not in digits and not (
            number.is_year and f"{number.value + 1:.0f}" in digits
        ):
            yield Doubt(GRAVE, f"It does not use the number {number.spelled}.")


def _filters(select: exp.Select, reading: Reading) -> Iterator[Doubt]:
    wording = reading.wording
    quoted = {value for one in reading.mentions for value in one.places.values()}
    numbers = {number.spelled: number for number in wording.numbers}
    for test in select.find_all(*COMPARISONS, exp.Like, exp.In):
        place = place_of(test.this)
        for value in (
            one
            for one in (test.args.get("expression"), *test.expressions)
            if isinstance(one, exp.Literal)
        ):
            said = value.name.strip("%")
            if number := numbers.get(said):
                sign = _SIGNS.get(type(test), "")
                if number.comparison and sign != number.comparison and not wording.negated:
                    yield Doubt(GRAVE, f"It compares with {sign}, not {number.comparison}.")
                if place and number.comparison and reading.schema[place.table].is_key(place.column):
                    yield Doubt(GRAVE, f"It compares the key {place.column} with {said}.")
            elif said not in quoted and said.casefold() not in reading.question.casefold():
                is_date = (
                    said[:4].isdigit()
                    and any(n.is_year for n in wording.numbers)
                    or re.search(r"\d{4}-", reading.question)
                )
                if not is_date and not (place and reading.hinted(place) and said in ("0", "1")):
                    real = place and said in reading.columns[place].values and value.is_string
                    yield Doubt(
                        SLIGHT + 1 if real else GRAVE,
                        f"The question does not ask for {value.sql()}.",
                    )
    negates = select.find(exp.Not, exp.NEQ, exp.Is, exp.Boolean) or any(
        one.name == "0" for one in select.find_all(exp.Literal)
    )
    if wording.negated and not negates:
        yield Doubt(GRAVE, "The question has a negation, and the query has none.")
    if select.find(exp.NEQ) and not wording.negated:
        yield Doubt(SLIGHT, "It excludes something that the question does not.")
    if select.args.get("having") and not wording.numbers and not wording.negated:
        yield Doubt(SLIGHT, "The question needs no HAVING.")


def _totals(select: exp.Select, reading: Reading, rows: Table) -> Iterator[Doubt]:
    wording, (tables, columns) = reading.wording, reading.subject
    shown = [one for column in select.selects for one in column.find_all(exp.AggFunc)]
    kinds = {type(one) for one in select.find_all(exp.AggFunc)}
    bare = [place for one in select.selects if (place := place_of(one.unalias()))]
    grouped = bool(select.args.get("group"))
    gives_measure = any(place in reading.measures() for place in bare)
    spelled_out = any(set(stems(place.column)) & {"averag", "avg", "mean"} for place in bare)
    if wording.average != (exp.Avg in kinds) and not spelled_out:
        yield Doubt(GRAVE, "It needs AVG." if wording.average else "No average is asked for.")
    if wording.counts and not wording.extreme:
        counts_rows = tables and not columns
        if counts_rows and exp.Count not in kinds:
            yield Doubt(GRAVE, f"It should COUNT the {tables[-1]}.")
        elif set(columns) & set(reading.measures()) and exp.Count in kinds:
            yield Doubt(GRAVE, f"{columns[0].column} is a number: give it or its SUM, not a COUNT.")
        elif not shown and not (gives_measure and len(rows) == 1):
            yield Doubt(GRAVE, "It should give a number: a COUNT or a SUM.")
    elif (
        wording.sums
        and not wording.names_things
        and not wording.extreme
        and not wording.average
        and exp.Sum not in kinds
    ):
        counted = exp.Count in kinds and wording.has("number")
        if not counted and not (gives_measure and len(rows) == 1):
            yield Doubt(SLIGHT + 1, "The question asks for a total, so it needs SUM.")
    if wording.distinct and not select.find(exp.Distinct) and not grouped:
        yield Doubt(GRAVE, "It needs DISTINCT.")
    for total in select.find_all(exp.Sum, exp.Avg):
        if (place := place_of(total.this)) and place not in reading.measures():
            yield Doubt(GRAVE, f"{place.column} is not an amount to add up.")
    if shown and bare and not grouped and not kinds <= {exp.Max, exp.Min}:
        yield Doubt(GRAVE, "A column stands beside a total with no GROUP BY.")
    if reading.groups and shown and not set(bare) & set(reading.groups):
        yield Doubt(GRAVE, f"It should give a row for each {reading.groups[0].column}.")
    asks_one = (wording.counts or wording.average or wording.sums) and not wording.names_things
    if (
        asks_one
        and grouped
        and len(rows) > 1
        and not (reading.groups or wording.each or wording.extreme or wording.has("by|and"))
    ):
        yield Doubt(GRAVE, "The question asks for one number, so it needs no GROUP BY.")
    if (
        shown
        and not bare
        and (wording.names_things or not (asks_one or wording.extreme or wording.has("how")))
    ):
        yield Doubt(
            GRAVE if wording.names_things else SLIGHT,
            "It gives only a total, but the question asks which.",
        )


def _ranking(select: exp.Select, reading: Reading, rows: Table) -> Iterator[Doubt]:
    wording, order, limit = reading.wording, select.args.get("order"), select.args.get("limit")
    if not wording.extreme:
        if limit and not wording.has("first|last|one|any|some|sample") and not wording.numbers:
            yield Doubt(SLIGHT + 1, "The question asks for no LIMIT.")
        if select.find(exp.Max, exp.Min) and not wording.has("first|last"):
            yield Doubt(GRAVE, "The question asks for no extreme.")
        return
    extremes = [(one.this, isinstance(one, exp.Max)) for one in select.find_all(exp.Max, exp.Min)]
    if order and limit:
        extremes = [(order.expressions[0].this, bool(order.expressions[0].args.get("desc")))]
        if wording.limit and limit.expression.name != str(wording.limit):
            yield Doubt(GRAVE, f"It should have LIMIT {wording.limit}.")
        elif not wording.limit and len(rows) > 1 and not wording.has("top"):
            yield Doubt(SLIGHT, "It should have LIMIT 1.")
    elif not extremes and not wording.sorted or wording.limit:
        yield Doubt(GRAVE, f"It needs ORDER BY and LIMIT {wording.limit or 1}.")
    for by, descending in extremes[:1]:
        place = place_of(by)
        if wording.descending(stems(by.sql())) is (not descending):
            yield Doubt(GRAVE, "It picks the wrong end.")
        if place and (
            reading.columns[place].kind == "text"
            or reading.schema[place.table].is_key(place.column)
        ):
            yield Doubt(GRAVE, f"It ranks by {place.column}, which is no amount.")
        counted = re.search(r"\b(?:most|fewest|least|number of) (\w+)", wording.text)
        things = counted and (
            counted[1] in ("often", "common", "frequent", "frequently", "popular")
            or any(
                stems(counted[1]) == stems(reading.schema[name].table) for name in reading.tables
            )
        )
        if things and place:
            yield Doubt(GRAVE, "It should GROUP BY and rank by COUNT(*).")


def _coverage(select: exp.Select, reading: Reading) -> Iterator[Doubt]:
    used = {place for one in select.find_all(exp.Column) if (place := place_of(one))}
    sources = {one.name.casefold() for one in select.find_all(exp.Table)}
    covered = {word for place in used for word in stems(place.column)}
    for name in reading.tables:
        table = reading.schema[name].table
        if table.casefold() not in sources and not set(stems(table)) <= covered:
            yield Doubt(SLIGHT + 1, f"It does not use the table {name}.")
    everything = any(one.is_star for one in select.selects)
    covered |= {word for source in sources for word in stems(source)} | {
        "total",
        "count",
        "number",
        "nam",
    }
    for words in {frozenset(reading.own_stems(place)) for place in reading.named}:
        if not words <= covered and not everything:
            yield Doubt(SLIGHT + 1, f"It uses no column about '{' '.join(sorted(words))}'.")
    shown = [place_of(one.unalias()) for one in select.selects]
    ids = [place for place in shown if place and reading.schema[place.table].is_key(place.column)]
    texts = [place for place in shown if place and reading.columns[place].kind != "number"]
    if (
        not texts
        and not everything
        and "id" not in reading.stems
        and (ids or reading.wording.has("^who"))
    ):
        yield Doubt(SLIGHT + 1, "It should give names.")
    joined = {one.name for one in own(select, exp.Table)}
    outside = {
        place.table
        for one in select.find_all(exp.Column)
        if (place := place_of(one)) and not one.find_ancestor(exp.Join)
    }
    for name, relation in reading.schema.items():
        idle = relation.table in joined and name not in outside and name not in reading.tables
        multiplies = [link for link in relation.links if link.target in joined]
        if (
            idle
            and len(multiplies) == 1
            and len(list(reading.joins[name].keys() & joined)) == 1
            and not select.args.get("group")
        ):
            yield Doubt(SLIGHT, f"The join with {name} repeats rows, and is not needed.")


def doubts(tree: exp.Query | None, reading: Reading, rows: Table) -> list[Doubt]:
    found = []
    if all(cell in (None, 0) for row in rows.rows for cell in row):
        found.append(Doubt(SLIGHT, "It finds nothing."))
    if tree:
        found += _left_out(tree, reading)
    resolved = (
        tree
        and any(map(place_of, tree.find_all(exp.Column)))
        or (tree and not tree.find(exp.Column))
    )
    if (
        isinstance(tree, exp.Select)
        and resolved
        and reading.wording.english
        and not is_elaborate(tree)
    ):
        found += _filters(tree, reading)
        found += _totals(tree, reading, rows)
        found += _ranking(tree, reading, rows)
        found += _coverage(tree, reading)
    return list(dict.fromkeys(found))
