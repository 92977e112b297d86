"""A pattern for queries that use only what exists, and have the shape that a question asks for.

It leaves out joins, which `mending` adds. It has no backslash and no double quote, which servers
read in different ways, so an unusual name is spelled with underscores.
"""

import re
from collections.abc import Iterable

from wireloom_nodes.sql.names import literal, words
from wireloom_nodes.sql.schema import value_in_sql
from wireloom_nodes.sql.writer.reading import Mention, Place, Reading
from wireloom_nodes.sql.writer.wording import Number

_MOST_COLUMNS, _MOST_CHOICES = 150, 12
_UNWRITABLE = re.compile(r'["\\\[\]^\n]')
_COUNT = "COUNT[(][*][)]"


def _exact(text: str) -> str:
    return re.sub(r"[.*+?(){}|$]", r"[\g<0>]", text)


def _any(options: Iterable[str]) -> str:
    return f"({'|'.join(dict.fromkeys(options))})"


def _name(name: str) -> str:
    return name if re.fullmatch(r"\w+", name) else "_".join(words(name))


class _Parts:
    """Columns, totals and what to show."""

    def __init__(self, reading: Reading) -> None:
        self.reading, self.wording = reading, reading.wording
        self.dates = [place for place, one in reading.columns.items() if one.kind == "date"]
        self.plain = [
            place
            for place in reading.columns
            if not reading.is_key(place) or place in reading.named
        ] or list(reading.columns)

    def table(self, name: str) -> str:
        return _name(self.reading.schema[name].table)

    def columns(self, places: Iterable[Place]) -> str:
        """With or without their table."""
        by_table: dict[str, list[str]] = {}
        for place in places:
            by_table.setdefault(self.table(place.table), []).append(_name(place.column))
        return _any(f"({table}[.])?{_any(names)}" for table, names in by_table.items())

    def likeliest(self, places: list[Place]) -> str:
        """Those that the question names, else those that it hints at, else all."""
        named = [place for place in places if place in self.reading.named]
        # "Total" is a verb of sorts in "total price", not the column `total`.
        named = [place for place in named if words(place.column) != ["total"]] or named
        return self.columns(named or [*filter(self.reading.hinted, places)] or places or self.plain)

    def amount(self) -> str:
        if takings := self.reading.takings():
            return _any(" [*] ".join(self.columns([one]) for one in both) for both in takings)
        return self.likeliest(self.reading.measures)

    def total(self, ranking: bool = False) -> str:
        reading, wording, counted = self.reading, self.wording, self.reading.subject_columns
        if wording.distinct and wording.counts and (counted or reading.named):
            return f"COUNT[(]DISTINCT {self.columns(counted or reading.named)}[)]"
        if not reading.measures or (
            wording.counts and reading.subject and not counted and not ranking
        ):
            return _COUNT
        if wording.average:
            return f"AVG[(]{self.amount()}[)]"
        if wording.extreme and not ranking:
            end = "MIN" if wording.lowest else "MAX" if wording.highest else "(MIN|MAX)"
            return f"{end}[(]{self.likeliest(reading.measures + self.dates)}[)]"
        adding = f"SUM[(]{self.amount()}[)]"
        if set(counted) & set(reading.measures) or reading.takings():
            return adding
        if wording.counts and counted and not ranking:
            return _any([_COUNT, f"COUNT[(]DISTINCT {self.columns(counted)}[)]"])
        return adding if wording.sums and not wording.counts else _any([_COUNT, adding])

    def things(self) -> str:
        """The columns that answer "which" or "what"."""
        reading = self.reading
        given = [place for one in reading.mentions if len(one.places) == 1 for place in one.places]
        free = [place for place in self.plain if place not in given] or self.plain
        labels = [place for place in free if reading.is_label(place)]
        first = reading.subject_columns or [one for one in labels if one.table == reading.subject]
        if first:
            rest = [place for place in reading.named if place not in first]
            return self.columns(first) + (f"(, {self.columns(rest)}){{0,3}}" if rest else "")
        opening = self.columns(labels if labels and self.wording.has("^who") else free)
        return f"{opening}(, {self.columns(free)}){{0,2}}"


class _Filters(_Parts):
    def value(self, mentions: list[Mention]) -> str:
        options, negated = [], self.wording.negated
        for place in mentions[0].places:
            values = [_exact(literal(mention.places[place])) for mention in mentions]
            one, many = f"{'!?' * negated}= {values[0]}", f"IN [(]{', '.join(values)}[)]"
            test = f"{'(NOT )?' * negated}{many}" if values[1:] else one
            options.append(f"{self.columns([place])} {test}")
        return _any(options)

    def comparison(self, number: Number) -> str:
        return f"{number.comparison or '(=|>|<|>=|<=)'} {_exact(number.spelled)}"

    def number(self, number: Number) -> str:
        reading = self.reading
        years = [
            place
            for place in reading.measures
            if all(value in range(1000, 2200) for value in reading.columns[place].values)
        ]
        amounts = [place for place in reading.measures if place not in years]
        if number.is_year:
            fitting = years + self.dates + [one for one in amounts if self.compares(one, number)]
            test = f"{number.comparison or '='} {number.spelled}"
        else:
            keys = [] if number.comparison else [*filter(reading.is_key, reading.columns)]
            fitting, test = amounts + keys, self.comparison(number)
        return f"{self.likeliest(fitting or reading.measures)} {test}"

    def compares(self, place: Place, number: Number) -> bool:
        """Whether a number that looks like a year may be an amount in this column."""
        dated = self.wording.has(f"(in|of|since|before|after|during|until) {number.spelled}")
        return not dated and self.reading.hinted(place)

    def absence(self) -> str:
        reading = self.reading
        unmatched = [
            f"{self.columns([Place(link.target, link.target_columns[0])])} NOT IN [(]SELECT "
            f"{_name(link.columns[0])} FROM {self.table(link.table)}[)]"
            for relation in reading.schema.values()
            for link in relation.links
            if reading.subject in (link.target, None)
        ]
        hinted = [place for place in self.plain if reading.hinted(place)]
        if unmatched and not hinted:
            return _any(unmatched)
        return _any(
            [
                f"{self.columns(hinted or self.plain)} IS NULL",
                *unmatched * (len(reading.tables) > 1),
            ]
        )

    def choices(self) -> list[str]:
        """Each value of each column that has only a few."""
        return [
            f"{self.columns([place])} = {_any(_exact(value_in_sql(one)) for one in column.values)}"
            for place in self.plain
            if 0 < len((column := self.reading.columns[place]).values) <= _MOST_CHOICES
            and not column.unique
            and (column.kind == "text" or set(column.values) <= {0, 1})
            and not _UNWRITABLE.search("".join(map(str, column.values)))
        ]

    def where(self, numbers: list[Number]) -> str:
        reading = self.reading
        alike: dict[object, list[Mention]] = {}
        for one in reading.mentions:  # two values that just one column holds are alternatives
            alike.setdefault(one.start if len(one.places) > 1 else tuple(one.places), []).append(
                one
            )
        tests = [*map(self.value, alike.values()), *map(self.number, numbers)]
        if self.wording.negated and not tests:
            tests.append(self.absence())
        elif reading.qualifiers and (choices := self.choices()):
            tests.append(_any(choices))
        if self.wording.against_average:
            measure, table = self.likeliest(reading.measures), _any(map(self.table, reading.schema))
            tests.append(f"{measure} [<>] [(]SELECT AVG[(]{measure}[)] FROM {table}[)]")
        return f" WHERE {' AND '.join(tests)}" if tests else ""


class _Query(_Filters):
    def __init__(self, reading: Reading) -> None:
        super().__init__(reading)
        # Any other table that the query turns out to need is joined to this one.
        tables = [reading.subject] if reading.subject else reading.tables or list(reading.schema)
        self.source = f" FROM {_any(map(self.table, tables))}"
        self.rest = self.source + self.where(self.wording.numbers)
        self.grouped = f" GROUP BY {self.columns(reading.columns)}"

    def for_each(self) -> str:
        if self.reading.groups:
            group = self.columns(self.reading.groups)
            return f"{group}, {self.total()}{self.rest} GROUP BY {group}"
        digits = 7 if self.wording.period == "month" else 4
        start = f"SUBSTR[(]CAST[(]{self.likeliest(self.dates)} AS TEXT[)], 1, {digits}[)]"
        return f"{start} AS {self.wording.period}, {self.total()}{self.rest} GROUP BY 1"

    def end(self, column: str) -> str:
        descending = self.wording.descending(words(column))
        return "(ASC|DESC)" if descending is None else "DESC" if descending else "ASC"

    def ranking(self) -> str:
        reading, wording = self.reading, self.wording
        amounts = reading.measures + self.dates
        hinted = [*filter(reading.hinted, amounts)]
        by_column = [
            f" ORDER BY {self.columns([one])} {self.end(one.column)}" for one in hinted or amounts
        ]
        by_total = [f"{self.grouped} ORDER BY {self.total(ranking=True)} {self.end('')}"]
        if reading.takings() or wording.sums:
            by_column = []
        elif hinted and not wording.has(
            "most(?! (expensive|recent))|least|fewest|best|top|average"
        ):
            by_total *= bool(
                reading.subject_columns or reading.subject not in (None, hinted[0].table)
            )
        ranked = (
            f"{self.things()}{self.rest}{_any(by_column + by_total)} LIMIT {wording.limit or 1}"
        )
        asks_which = wording.names_things or wording.limit
        return ranked if asks_which else _any([ranked, self.total() + self.rest])

    def listing(self) -> str:
        wording, options = self.wording, [self.things() + self.rest]
        if wording.numbers and wording.numbers[-1].comparison and len(self.reading.tables) > 1:
            *others, last = wording.numbers
            counted = self.reading.counts_rows(last)
            total = _COUNT if counted else self.total(ranking=True)
            having = f"{self.grouped} HAVING {total} {self.comparison(last)}"
            grouped = f"{self.things()}{self.source}{self.where(others)}{having}"
            options = [grouped] if counted else [*options, grouped]
        if not wording.names_things:
            options.append(self.total() + self.rest)
        order = f" ORDER BY {self.columns(self.plain)}( DESC)?" * wording.sorted
        return "DISTINCT " * wording.distinct + _any(options) + order

    def whole(self) -> str:
        wording = self.wording
        adds_up = wording.counts or wording.sums or bool(self.reading.takings())
        adds_up |= wording.average and not wording.against_average
        has_groups = self.reading.groups or (wording.period and self.dates)
        if has_groups and (adds_up or wording.extreme):
            return self.for_each()
        if wording.extreme:
            return self.ranking()
        return self.total() + self.rest if adds_up and not wording.names_things else self.listing()


def pattern(reading: Reading) -> str | None:
    """None if the question has something that no such pattern can hold."""
    wording = reading.wording
    values = "".join(value for one in reading.mentions for value in one.places.values())
    strange = set(map(str.casefold, reading.strangers)) - set(reading.qualifiers)
    counts_groups = wording.counts and any(map(reading.counts_rows, wording.numbers))
    beyond = counts_groups or wording.dated or wording.computes or wording.matches or strange
    if beyond or not wording.english or len(reading.columns) > _MOST_COLUMNS:
        return None
    return None if _UNWRITABLE.search(values) else f"^SELECT {_Query(reading).whole()}$"
