"""Signs that a query which runs does not answer the question."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from sqlglot import exp

from wireloom.values import Table
from wireloom_nodes.sql.names import literal, stems, words
from wireloom_nodes.sql.writer.mending import COMPARISONS, own, place_of
from wireloom_nodes.sql.writer.reading import Place, Reading
from wireloom_nodes.sql.writer.wording import MONEY

SLIGHT, REAL, GRAVE = 1, 2, 3
_SIGNS: dict[type, str] = dict(zip(COMPARISONS, ("=", "!=", ">", ">=", "<", "<="), strict=True))
_ELABORATE = (exp.CTE, exp.Window, exp.Case, exp.Filter, exp.SetOperation, exp.Div, exp.Sub)
_FREQUENT = ("often", "common", "frequent", "frequently", "popular")


class Doubt(NamedTuple):
    weight: int
    text: str


def is_elaborate(tree: exp.Query) -> bool:
    """Beyond the shapes that the question's wording is matched against."""
    sources = (one.parent for one in tree.find_all(exp.Subquery))
    derived = any(isinstance(one, exp.From | exp.Join) for one in sources)
    return derived or bool(tree.find(*_ELABORATE)) or not isinstance(tree, exp.Select)


def _left_out(tree: exp.Query, reading: Reading) -> Iterator[Doubt]:
    written = [one.name.casefold().strip("%") for one in tree.find_all(exp.Literal)]
    for mention in reading.mentions:
        if not any(value.casefold() in written for value in mention.places.values()):
            place, value = next(iter(mention.places.items()))
            yield Doubt(GRAVE, f"It does not use {place.table}.{place.column} = {literal(value)}.")
    digits = {found for one in written for found in re.findall(r"\d+(?:\.\d*[1-9])?", one)}
    for number in reading.wording.numbers:
        spellings = {number.spelled, f"{number.value + number.is_year:g}"}
        if not spellings & digits and not reading.wording.dated:
            yield Doubt(GRAVE, f"It does not use the number {number.spelled}.")


class _Review:
    """A plain SELECT, whose columns `mend` has traced, set against the question's wording."""

    def __init__(self, select: exp.Select, reading: Reading, rows: int) -> None:
        self.select, self.reading, self.wording, self.rows = select, reading, reading.wording, rows
        self.used = {place for one in select.find_all(exp.Column) if (place := place_of(one))}
        self.bare = [place for one in select.selects if (place := place_of(one.unalias()))]
        self.shows_total = any(one.find(exp.AggFunc) for one in select.selects)
        self.totals = {type(one) for one in select.find_all(exp.AggFunc)}
        self.grouped = bool(select.args.get("group"))
        self.gives_measure = rows == 1 and bool(set(self.bare) & set(reading.measures))

    def _is_unasked(self, value: exp.Literal, place: Place | None) -> bool:
        reading, said = self.reading, value.name.strip("%")
        quoted = any(said in one.places.values() for one in reading.mentions)
        if quoted or said.casefold() in reading.question.casefold():
            return False
        if self.wording.dated or any(one.is_year for one in self.wording.numbers):
            return not place or reading.columns[place].kind != "date"
        flag = said in ("0", "1")
        if reading.qualifiers or reading.strangers:
            return not (flag or not place or said in map(str, reading.columns[place].values))
        return not (flag and (not place or reading.hinted(place)))

    def comparisons(self) -> Iterator[Doubt]:
        numbers = {number.spelled: number for number in self.wording.numbers}
        for test in self.select.find_all(*COMPARISONS, exp.Like, exp.In):
            place, sign = place_of(test.this), _SIGNS.get(type(test), "")
            for value in (test.args.get("expression"), *test.expressions):
                if not isinstance(value, exp.Literal):
                    continue
                if not (number := numbers.get(value.name)):
                    if self._is_unasked(value, place):
                        yield Doubt(REAL, f"The question does not ask for {value.sql()}.")
                elif number.comparison not in ("", sign) and not self.wording.negated:
                    yield Doubt(GRAVE, f"It compares with {sign}, not {number.comparison}.")
                elif place and self.reading.counts_rows(number):
                    yield Doubt(GRAVE, f"It needs GROUP BY, and HAVING on COUNT(*) {sign} {value}.")
                elif place and number.comparison and self.reading.is_key(place):
                    yield Doubt(GRAVE, f"It compares the key {place.column} with a number.")

    def filters(self) -> Iterator[Doubt]:
        select, reading, wording = self.select, self.reading, self.wording
        literals = [one.name for one in select.find_all(exp.Literal)]
        negates = select.find(exp.Not, exp.NEQ, exp.Is, exp.Boolean) or "0" in literals
        if wording.negated and not negates:
            yield Doubt(GRAVE, "The question has a negation, and the query has none.")
        if select.find(exp.NEQ) and not (wording.negated or reading.qualifiers):
            yield Doubt(SLIGHT, "It excludes something that the question does not.")
        if select.args.get("having") and not (wording.numbers or wording.has("than|no|once")):
            yield Doubt(SLIGHT, "The question needs no HAVING.")
        if not select.args.get("where"):
            for word in {*reading.qualifiers, *map(str.casefold, reading.strangers)}:
                yield Doubt(SLIGHT, f"It has no filter for '{word}'.")
        if wording.dated and not any(reading.columns[one].kind == "date" for one in self.used):
            yield Doubt(SLIGHT, "It uses no date.")
        if wording.computes and not wording.has("median"):
            yield Doubt(SLIGHT, "It does not work out the share or difference.")
        if wording.against_average and not select.find(exp.Subquery):
            yield Doubt(GRAVE, "It should compare with the average, from a subquery.")

    def adding_up(self) -> Iterator[Doubt]:
        reading, wording, totals = self.reading, self.wording, self.totals
        stored = any(set(stems(one.column)) & {"averag", "avg", "mean"} for one in self.used)
        if wording.average != (exp.Avg in totals) and not stored:
            yield Doubt(GRAVE, "It needs AVG." if wording.average else "No average is asked for.")
        amounts = set(reading.subject_columns) & set(reading.measures)
        asks_sum = wording.sums and not (wording.counts or wording.names_things)
        if wording.extreme or wording.average:
            pass
        elif wording.counts and amounts and exp.Count in totals:
            yield Doubt(GRAVE, f"{min(amounts).column} is a number: give it or its SUM.")
        elif wording.counts and reading.subject and not reading.subject_columns:
            if exp.Count not in totals and not set(reading.named) & set(reading.measures):
                yield Doubt(GRAVE, f"It should COUNT the {reading.subject}.")
        elif wording.counts and not (self.shows_total or self.gives_measure):
            yield Doubt(GRAVE, "It should give a number: a COUNT or a SUM.")
        elif asks_sum and exp.Sum not in totals and not self.gives_measure:
            yield Doubt(REAL, "The question asks for a total, so it needs SUM.")
        if wording.distinct and not (self.select.find(exp.Distinct) or self.grouped):
            yield Doubt(GRAVE, "It needs DISTINCT.")
        for total in self.select.find_all(exp.Sum, exp.Avg):
            place = place_of(total.this)
            if place and (reading.is_key(place) or reading.columns[place].kind == "date"):
                yield Doubt(GRAVE, f"{place.column} is not an amount to add up.")
        takings = reading.takings()
        multiplies = self.select.find(exp.Mul) and self.used & set(reading.with_stems(MONEY))
        if takings and not multiplies and not any(set(one) <= self.used for one in takings):
            worked_out = " * ".join(place.column for place in takings[0])
            yield Doubt(REAL, f"The question is about money, such as {worked_out}.")

    def grouping(self) -> Iterator[Doubt]:
        reading, wording = self.reading, self.wording
        if self.shows_total and self.bare and not self.grouped and self.totals - {exp.Max, exp.Min}:
            yield Doubt(GRAVE, "A column stands beside a total with no GROUP BY.")
        if reading.groups and self.shows_total and not set(self.bare) & set(reading.groups):
            yield Doubt(GRAVE, f"It should give a row for each {reading.groups[0].column}.")
        elif wording.period and not self.grouped:
            yield Doubt(GRAVE, f"It should give a row for each {wording.period}.")
        asks_one = (wording.counts or wording.average or wording.sums) and not wording.names_things
        several = (
            reading.groups or wording.each or wording.extreme or wording.has("by \\w{3,}\\W*$|and")
        )
        if asks_one and self.grouped and self.rows > 1 and not several:
            yield Doubt(GRAVE, "The question asks for one number, so it needs no GROUP BY.")
        if self.shows_total and not self.bare and not self.grouped:
            if wording.names_things:
                yield Doubt(GRAVE, "It gives only a total, but the question asks which.")
            elif not (asks_one or wording.extreme or wording.takings or wording.has("how|when")):
                yield Doubt(SLIGHT, "The question asks for no total.")

    def ranking(self) -> Iterator[Doubt]:
        select, wording = self.select, self.wording
        order, limit = select.args.get("order"), select.args.get("limit")
        ends = [(one.this, isinstance(one, exp.Max)) for one in select.find_all(exp.Max, exp.Min)]
        if not wording.extreme:
            if (ends or limit) and not wording.has(
                r"first|last|one|any|some|sample|\w+est|\d+ \w+s"
            ):
                yield Doubt(REAL, "The question asks for no extreme and no LIMIT.")
            return
        if order and limit:
            first = order.expressions[0]
            ends = [(first.this, bool(first.args.get("desc")))]
            wanted = wording.limit or (0 if wording.has("top") or self.rows < 2 else 1)
            if wanted and limit.expression and limit.expression.name != str(wanted):
                yield Doubt(REAL, f"It should have LIMIT {wanted}.")
        elif wording.limit or not (ends or wording.sorted):
            yield Doubt(GRAVE, f"It needs ORDER BY and LIMIT {wording.limit or 1}.")
        for by, descending in ends[:1]:
            if wording.descending(words(by.sql())) is (not descending):
                yield Doubt(GRAVE, "It picks the wrong end.")
            yield from self._measure_of_rank(by)

    def _measure_of_rank(self, by: exp.Expr) -> Iterator[Doubt]:
        reading, place = self.reading, place_of(by)
        if place and (reading.columns[place].kind == "text" or reading.is_key(place)):
            yield Doubt(GRAVE, f"It ranks by {place.column}, which is no amount.")
        counted = re.search(r"\b(?:most|fewest|least|number of) (\w+)", self.wording.text)
        rows = counted and any(stems(counted[1]) == stems(name) for name in reading.tables)
        if counted and (rows or counted[1] in _FREQUENT) and place:
            yield Doubt(GRAVE, "It should GROUP BY and rank by COUNT(*).")
        elif rows and by.find(exp.Sum) and not self.wording.senses:
            yield Doubt(SLIGHT, "It should rank by COUNT(*).")
        elif place and reading.takings() and place.table != reading.subject:
            yield Doubt(SLIGHT, "It ranks single rows, not their sums.")

    def coverage(self) -> Iterator[Doubt]:
        reading, wording = self.reading, self.wording
        sources = {word for one in self.select.find_all(exp.Table) for word in stems(one.name)}
        covered = {word for place in self.used for word in stems(place.column)} | sources
        for name in reading.tables:
            if not set(stems(reading.schema[name].table)) <= covered:
                yield Doubt(REAL, f"It does not use the table {name}.")
        if any(one.is_star for one in self.select.selects):
            return
        covered |= {"total", "count", "number", "nam"} | (
            MONEY if self.select.find(exp.Mul) else set()
        )
        for place in reading.named:
            if not reading.own_stems(place) <= covered:
                yield Doubt(REAL, f"It does not use the column {place.column}.")
        sensed = [one for one in reading.measures if reading.own_stems(one) & wording.senses]
        if sensed and not self.used & set(reading.measures if self.totals else sensed):
            dates = (reading.columns[place].kind == "date" for place in self.used)
            if not any(dates) and not reading.mentions and not wording.counts:
                yield Doubt(SLIGHT, f"It does not use the column {sensed[0].column}.")
        names = [place for place in self.bare if reading.columns[place].kind != "number"]
        only_keys = any(map(reading.is_key, self.bare)) and "id" not in reading.stems
        nameless = reading.subject and not any(
            reading.is_label(place) for place in reading.columns if place.table == reading.subject
        )
        if not names and (only_keys or wording.has("^who")) and not nameless:
            yield Doubt(REAL, "It should give names.")
        given = [set(one.places) for one in reading.mentions]
        if len(given) == 1 and set(self.bare) == given[0] and not self.shows_total:
            yield Doubt(GRAVE, "It gives only what the question already says.")

    def joining(self) -> Iterator[Doubt]:
        reading = self.reading
        present = {one.name for one in own(self.select, exp.Table)}
        joined = {name for name, one in reading.schema.items() if one.table in present}
        outside = (
            one for one in self.select.find_all(exp.Column) if not one.find_ancestor(exp.Join)
        )
        needed = {place.table for one in outside if (place := place_of(one))} | {*reading.tables}
        counts_rows = exp.Count in self.totals and (self.grouped or not reading.subject)
        for name in sorted(joined - needed):
            refers = any(link.target in joined for link in reading.schema[name].links)
            if refers and len(joined & {*reading.joins[name]}) == 1 and not counts_rows:
                yield Doubt(SLIGHT, f"The join with {name} repeats rows, and is not needed.")


def doubts(tree: exp.Query | None, reading: Reading, rows: Table) -> list[Doubt]:
    found = [*_left_out(tree, reading)] if tree else []
    if all(cell in (None, 0) for row in rows.rows for cell in row) and not reading.strangers:
        found.append(Doubt(SLIGHT, "It finds nothing."))
    if isinstance(tree, exp.Select) and reading.wording.english and not is_elaborate(tree):
        review = _Review(tree, reading, len(rows))
        if review.used or not tree.find(exp.Column):
            found += [*review.comparisons(), *review.filters(), *review.adding_up()]
            found += [*review.grouping(), *review.ranking(), *review.coverage(), *review.joining()]
    return list(dict.fromkeys(found))
