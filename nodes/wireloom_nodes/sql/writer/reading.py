"""A question set against a database: the tables, columns and values that it speaks of."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from wireloom_nodes.sql.choosing import joins
from wireloom_nodes.sql.names import stem, stems
from wireloom_nodes.sql.schema import Column, Relation, Schema
from wireloom_nodes.sql.writer.wording import Wording

_SMALL_WORDS = {
    *("a", "an", "the", "all", "any", "and", "or", "not", "no", "yes", "none", "in", "on", "at"),
    *("to", "of", "by", "is", "are", "it", "me", "us", "we", "do", "be", "as", "for", "from"),
    *("how", "who", "what", "which", "many", "much", "most", "more", "each", "per", "has", "have"),
    *("total", "average", "count", "number", "list", "show", "top", "other", "than", "with"),
}
_LABELS = ("nam", "titl", "label", "subject")


class Place(NamedTuple):
    table: str
    column: str


class Mention(NamedTuple):
    """Words of the question that are a value in the database: its spelling in each place."""

    start: int
    end: int
    places: dict[Place, str]


def places(schema: Schema) -> Iterator[tuple[Place, Column]]:
    for relation in schema.values():
        yield from ((Place(relation.name, one.name), one) for one in relation.columns)


def label(relation: Relation) -> Column | None:
    """The column by which people know a row."""
    texts = [
        one for one in relation.columns if one.kind == "text" and not relation.is_key(one.name)
    ]
    named = (one for one in texts if stems(one.name)[-1:] in [[word] for word in _LABELS])
    return next(named, None) or next((one for one in texts if one.unique), None)


class Reading:
    def __init__(self, question: str, schema: Schema, quoted: dict[Place, list[str]]) -> None:
        self.question, self.schema, self.joins = question, schema, joins(schema)
        self.columns = dict(places(schema))
        self.mentions = self._mentions(quoted)
        rest = question
        for start, end, _ in self.mentions:
            rest = rest[:start] + "_" * (end - start) + rest[end:]
        self.wording = Wording(rest.casefold())
        self.stems = stems(rest)
        self.tables = self._tables()
        self.named = [place for place in self.columns if self._names(place)]
        self.subject = self._subject()
        self.groups = self._groups()

    def _mentions(self, quoted: dict[Place, list[str]]) -> list[Mention]:
        tokens = list(re.finditer(r"[^\W_]+", self.question))
        asked = [stem(token[0].casefold()) for token in tokens]
        ours = {word for place in self.columns for word in stems(" ".join(place))}
        spans: dict[tuple[int, int], dict[Place, str]] = {}
        for place in self.columns:
            values = quoted.get(place, [])
            for value in map(str, values):
                parts = re.findall(r"[^\W_]+", value.casefold())
                wanted = list(map(stem, parts))
                for at in (at for at, word in enumerate(asked) if wanted[:1] == [word]):
                    if asked[at : at + len(wanted)] != wanted:
                        continue
                    start, end = tokens[at].start(), tokens[at + len(wanted) - 1].end()
                    written = self.question[start:end]
                    common = written.casefold() in _SMALL_WORDS or len(written) < 3
                    # As a code, such as US or grade A, it is written just so.
                    coded = written == value and value.isupper() and at > 0
                    is_name = len(wanted) == 1 and wanted[0] in ours and written != value
                    if coded or not (common or is_name or written.isdigit()):
                        known = spans.setdefault((start, end), {})
                        known[place] = value if written == value else known.get(place, value)
        longest = (
            span
            for span in sorted(spans)
            if not any(
                other != span and other[0] <= span[0] < span[1] <= other[1] for other in spans
            )
        )
        return [Mention(*span, spans[span]) for span in longest]

    def _position(self, wanted: list[str]) -> int | None:
        runs = (at for at in range(len(self.stems)) if self.stems[at : at + len(wanted)] == wanted)
        return next(runs, None) if wanted else None

    def _tables(self) -> list[str]:
        found = {name: self._position(stems(one.table)) for name, one in self.schema.items()}
        sorting = self.wording.has("order(ed)? by|in .*order") and self.stems.count("order") == 1
        named = [n for n, at in found.items() if at is not None]
        named = [n for n in named if not (sorting and stems(self.schema[n].table) == ["order"])]
        return sorted(named, key=lambda name: found[name] or 0)

    def own_stems(self, place: Place) -> set[str]:
        own = set(stems(place.column))
        return own - set(stems(place.table)) or own

    def _names(self, place: Place) -> bool:
        is_key = self.schema[place.table].is_key(place.column)
        own = self.own_stems(place)
        return bool(own) and own <= set(self.stems) and (not is_key or "id" in self.stems)

    def hinted(self, place: Place) -> bool:
        """Whether the question has any word of the column's name."""
        return bool(self.own_stems(place) & set(self.stems))

    def _meant(self, phrase: str) -> tuple[list[str], list[Place]]:
        """The tables and columns that the first words of a phrase name."""
        said = stems(
            re.split(
                r"\b(?:of the|do|does|did|ha[sve]+|are|is|w[ea][rs]e?|in|by|from|with|for|per|that)\b|[,?]",
                phrase,
            )[0]
        )[:3]
        tables = [name for name in self.tables if set(stems(self.schema[name].table)) <= set(said)]
        return tables, [place for place in self.named if self.own_stems(place) <= set(said)]

    def _subject(self) -> tuple[list[str], list[Place]]:
        """What is counted or asked for: `books` in "how many old books" and in "which books"."""
        opening = r"\b(?:how many|number of|count(?: the| all)?|which|(?:list|name|show)(?: me)?(?: all)?(?: the)?) (.*)"
        found = re.search(opening, self.wording.text)
        return self._meant(found[1]) if found else ([], [])

    def _groups(self) -> list[Place]:
        """The columns of which each value may be meant to get a row."""
        wording = self.wording
        by = "" if wording.sorted or wording.extreme else "|by"
        for found in re.finditer(rf"\b(?:each|per|every{by}) (?=(.*))", wording.text):
            tables, columns = self._meant(found[1])
            columns = [
                place for place in columns if self.columns[place].kind != "number" or wording.each
            ]
            if (
                columns
                or (tables and not found[0].startswith("by"))
                or (tables and "_" not in found[1] and len(found[1].split()) == 1)
            ):
                return columns or [
                    Place(name, one.name) for name in tables if (one := label(self.schema[name]))
                ]
        return []

    def measures(self) -> list[Place]:
        """The columns that it makes sense to add up or compare."""
        return [
            place
            for place, column in self.columns.items()
            if column.kind == "number" and not self.schema[place.table].is_key(place.column)
        ]
