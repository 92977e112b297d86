"""A pattern for the queries that use only what exists, and have the shape that a question asks for.

It leaves out joins, which `mending` adds. It keeps to what llama.cpp turns into a grammar: no
backslash and no double quote, so an unusual name is spelled with underscores.
"""

import re
from collections.abc import Iterable

from wireloom_nodes.sql.names import literal, words
from wireloom_nodes.sql.writer.reading import Mention, Place, Reading, label
from wireloom_nodes.sql.writer.wording import Number

_OPERATORS = ("=", ">", "<", ">=", "<=")
_MOST_COLUMNS = 150


def _exact(text: str) -> str:
    return re.sub(r"[.*+?(){}|$]", r"[\g<0>]", text)


def _any(options: Iterable[str]) -> str:
    return f"({'|'.join(dict.fromkeys(options))})"


def _name(name: str) -> str:
    return name if re.fullmatch(r"\w+", name) else "_".join(words(name))


class _Grammar:
    def __init__(self, reading: Reading) -> None:
        self.reading, self.wording = reading, reading.wording
        self.measures = reading.measures()
        self.dates = [place for place, one in reading.columns.items() if one.kind == "date"]
        self.plain = [
            place
            for place in reading.columns
            if not reading.schema[place.table].is_key(place.column) or place in reading.named
        ]
        self.tables, self.subject_columns = reading.subject

    def columns(self, places: Iterable[Place]) -> str:
        """With or without their table."""
        by_table: dict[str, list[str]] = {}
        for place in places:
            by_table.setdefault(self.table(place.table), []).append(_name(place.column))
        return _any(f"({table}[.])?{_any(names)}" for table, names in by_table.items())

    def table(self, name: str) -> str:
        return _name(self.reading.schema[name].table)

    def likeliest(self, places: list[Place]) -> list[Place]:
        """Those that the question has a word of, if there are any."""
        return [place for place in places if self.reading.hinted(place)] or places

    def aggregate(self, ranking: bool = False) -> str:
        wording, counting = self.wording, "COUNT[(][*][)]"
        if (
            wording.distinct
            and wording.counts
            and (named := self.subject_columns or self.reading.named)
        ):
            return f"COUNT[(]DISTINCT {self.columns(named)}[)]"
        if not self.measures or (wording.counts and self.tables and not self.subject_columns):
            return counting
        measure = self.columns(self.likeliest(self.measures) if not ranking else self.measures)
        if wording.average:
            return f"AVG[(]{measure}[)]"
        if wording.extreme and not ranking:
            return f"{'MIN' if wording.lowest else 'MAX' if wording.highest else '(MIN|MAX)'}[(]{measure}[)]"
        adding = f"SUM[(]{measure}[)]"
        if set(self.subject_columns) & set(self.measures) or (wording.sums and not wording.counts):
            return adding
        if wording.counts and self.subject_columns:
            return _any([counting, f"COUNT[(]DISTINCT {self.columns(self.subject_columns)}[)]"])
        return _any([counting, adding])

    def value_filter(self, mentions: list[Mention]) -> str:
        options = []
        for place in mentions[0].places:
            values = [_exact(literal(mention.places[place])) for mention in mentions]
            negation = "(NOT )?" * self.wording.negated
            test = f"{'!?' * self.wording.negated}= {values[0]}"
            if values[1:]:
                test = f"{negation}IN [(]{', '.join(values)}[)]"
            options.append(f"{self.columns([place])} {test}")
        return _any(options)

    def number_filter(self, number: Number) -> str:
        def could_be(place: Place) -> bool:
            values = self.reading.columns[place].values
            return number.is_year == all(value in range(1000, 2200) for value in values)

        fitting = [
            place for place in self.measures if could_be(place)
        ] + self.dates * number.is_year
        if number.is_year and (hinted := [p for p in self.measures if p in self.reading.named]):
            fitting = fitting if any(map(self.reading.hinted, fitting)) else fitting + hinted
        keys = [place for place in self.reading.columns if place not in self.plain]
        places = self.likeliest(fitting or self.measures) + keys * (
            not number.comparison and not number.is_year
        )
        return f"{self.columns(places or self.plain)} {self.comparison(number)}"

    def comparison(self, number: Number) -> str:
        return f"{number.comparison or _any(_OPERATORS)} {_exact(number.spelled)}"

    def absence(self) -> str:
        options = [
            f"{self.columns([Place(link.target, link.target_columns[0])])} NOT IN [(]SELECT "
            f"{_name(link.columns[0])} FROM {self.table(link.table)}[)]"
            for relation in self.reading.schema.values()
            for link in relation.links
            if link.target in (self.tables or self.reading.schema)
        ]
        empty = [place for place in self.plain if self.reading.hinted(place)]
        if empty or not options:
            options = [f"{self.columns(empty or self.plain)} IS NULL"] + options * (
                len(self.reading.tables) > 1
            )
        return _any(options)

    def where(self, numbers: list[Number]) -> str:
        alike: dict[object, list[Mention]] = {}
        for mention in self.reading.mentions:
            # Two values that only one column holds are alternatives.
            alike.setdefault(
                next(iter(mention.places)) if len(mention.places) == 1 else mention.start, []
            ).append(mention)
        tests = [*map(self.value_filter, alike.values()), *map(self.number_filter, numbers)]
        if self.wording.negated and not tests:
            tests.append(self.absence())
        if self.wording.has(r"(than|above|below|over|under)( the)? average"):
            measure = self.columns(self.likeliest(self.measures))
            tests.append(f"{measure} [<>] [(]SELECT AVG[(]{measure}[)] FROM {self.source([])}[)]")
        return f" WHERE {' AND '.join(tests)}" if tests else ""

    def source(self, tables: list[str]) -> str:
        return _any(map(self.table, tables or self.reading.schema))

    def things(self) -> str:
        """The columns that answer "which" or "what"."""
        reading = self.reading
        named = [
            Place(name, one.name) for name in self.tables if (one := label(reading.schema[name]))
        ]
        if self.subject_columns or named:
            first = self.subject_columns or named
            rest = [place for place in reading.named if place not in first]
            return self.columns(first) + (f"(, {self.columns(rest)}){{0,3}}" if rest else "")
        filtered = [p for one in reading.mentions if len(one.places) == 1 for p in one.places]
        free = [place for place in self.plain if place not in filtered] or self.plain
        if self.wording.has("who"):
            free = [
                place
                for place in free
                if reading.columns[place] is label(reading.schema[place.table])
            ] or free
        return f"{self.columns(free)}(, {self.columns(free)}){{0,2}}"

    def query(self) -> str:
        reading, wording = self.reading, self.wording
        # Any other table that the query turns out to need is joined to this one.
        source = f" FROM {self.source(self.tables[-1:] or reading.tables)}"
        rest = source + self.where(wording.numbers)
        compared = wording.has(r"(than|above|below|over|under)( the)? average")
        adds_up = wording.counts or wording.sums or (wording.average and not compared)
        if reading.groups and (adds_up or wording.extreme):
            group = self.columns(reading.groups)
            return f"{group}, {self.aggregate()}{rest} GROUP BY {group}"
        if wording.extreme:
            sure = {wording.descending(["age"]), wording.descending([])} - {None}
            direction = _any("DESC" if down else "ASC" for down in sure or (True, False))
            by = f" ORDER BY {self.columns(self.likeliest(self.measures + self.dates) or self.plain)}"
            grouped = f" GROUP BY {self.columns(reading.columns)} ORDER BY {self.aggregate(True)}"
            ranked = (
                f"{self.things()}{rest}{_any([by, grouped])} {direction} LIMIT {wording.limit or 1}"
            )
            return (
                ranked
                if wording.names_things or wording.limit
                else _any([ranked, self.aggregate() + rest])
            )
        if adds_up and not wording.names_things:
            return self.aggregate() + rest
        options = [self.things() + rest]
        if wording.numbers and wording.numbers[-1].comparison and len(reading.tables) > 1:
            *others, last = wording.numbers
            having = f" HAVING {self.aggregate(True)} {self.comparison(last)}"
            grouped = f"{self.where(others)} GROUP BY {self.columns(reading.columns)}{having}"
            options.append(self.things() + source + grouped)
        if not wording.names_things:
            options.append(self.aggregate() + rest)
        order = f" ORDER BY {self.columns(self.plain)}( DESC)?" * wording.sorted
        return "DISTINCT " * wording.distinct + _any(options) + order


def pattern(reading: Reading) -> str | None:
    """None if the question's words are not understood, or a pattern cannot hold its values."""
    values = "".join(value for one in reading.mentions for value in one.places.values())
    if not reading.wording.english or len(reading.columns) > _MOST_COLUMNS:
        return None
    return None if re.search(r'["\\\[\]^\n]', values) else f"^SELECT {_Grammar(reading).query()}$"
