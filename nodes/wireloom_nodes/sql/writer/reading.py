"""A question set against a database: the tables, columns and values that it speaks of."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from wireloom_nodes.sql.choosing import joins
from wireloom_nodes.sql.names import stem, stems
from wireloom_nodes.sql.schema import Column, Relation, Schema
from wireloom_nodes.sql.writer.wording import MONEY, PRICES, QUANTITIES, Number, Wording

_SMALL_WORDS = {
    *("a", "an", "the", "all", "any", "and", "or", "not", "no", "yes", "none", "in", "on", "at"),
    *("to", "of", "by", "is", "are", "it", "me", "us", "we", "do", "be", "as", "for", "from"),
    *("how", "who", "what", "which", "many", "much", "most", "more", "each", "per", "has", "have"),
    *("total", "average", "count", "number", "list", "show", "top", "other", "than", "with"),
}
_PHRASE_END = re.compile(
    r"\b(?:of the|do|does|did|ha[sve]+|are|is|was|were|in|by|from|with|for|per|that)\b"
    r"|[,?]|(?<=\w\w[^su]s) "
)
_SUBJECT = re.compile(
    r"\b(?:how many|number of|count(?: the| all)?|which(?: of the)?|top \w+"
    r"|(?:list|name|show)(?: me)?(?: all)?(?: the)?) (.*)"
)
_NO_FILTER = re.compile(
    r"\w*(est|ly|ing)|\d+|different|distinct|unique|our|there|those|these|least|best|many|first|"
    r"expensive|popular|common|recent|individual|registered|placed|made|listed|available|name|"
    r"two|three|four|five|six|seven|eight|nine|ten|every|no|any|their|its"
)
_BEFORE_ADJECTIVE = ("many", "which", "the", "all", "of", "from", "for", "list", "by")
_WORD = re.compile(r"[^\W_]+")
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
        self._vocabulary = {word for place in self.columns for word in stems(" ".join(place))}
        self.mentions = self._mentions(quoted)
        rest = question
        for start, end, _ in self.mentions:
            rest = rest[:start] + "_" * (end - start) + rest[end:]
        self.wording, self.stems = Wording(rest.casefold()), stems(rest)
        self.tables = self._tables()
        self.named = [place for place in self.columns if self._names(place)]
        self.measures = [
            place
            for place, column in self.columns.items()
            if column.kind == "number" and not self.is_key(place)
        ]
        subject = _SUBJECT.search(self.wording.text)
        # What is counted or asked for: `books` in "how many old books" and in "which books".
        self.subject, self.subject_columns = self._meant(subject[1] if subject else "")
        self.groups = self._groups()
        self.strangers = self._strangers(rest)
        self.qualifiers = self._qualifiers()

    def is_key(self, place: Place) -> bool:
        return self.schema[place.table].is_key(place.column)

    def is_label(self, place: Place) -> bool:
        return self.columns[place] is label(self.schema[place.table])

    def own_stems(self, place: Place) -> set[str]:
        own = set(stems(place.column))
        return own - set(stems(place.table)) or own

    def hinted(self, place: Place) -> bool:
        """Whether the question has a word of the column's name, or one of the same sense."""
        return bool(self.own_stems(place) & {*self.stems, *self.wording.senses})

    def counts_rows(self, number: Number) -> bool:
        """As in "more than 3 books", unless a column holds that number of books."""
        tables = (stems(self.schema[name].table) for name in self.tables if name != self.subject)
        is_stored = self.with_stems({number.unit})
        return bool(number.comparison) and [number.unit] in tables and not is_stored

    def with_stems(self, wanted: set[str]) -> list[Place]:
        return [place for place in self.measures if wanted & set(stems(place.column))]

    def takings(self) -> list[tuple[Place, ...]]:
        """For a question about money taken or spent: a column that holds it, or two to multiply."""
        prices, quantities = self.with_stems(PRICES), self.with_stems(QUANTITIES)
        amounts = [(place,) for place in self.with_stems(MONEY) if place not in prices + quantities]
        products = [(quantity, price) for quantity in quantities for price in prices]
        return [*(amounts or products)] if self.wording.takings else []

    def _mentions(self, quoted: dict[Place, list[str]]) -> list[Mention]:
        tokens = list(_WORD.finditer(self.question))
        asked = [stem(token[0].casefold()) for token in tokens]
        spans: dict[tuple[int, int], dict[Place, str]] = {}
        for place, value in ((place, one) for place, held in quoted.items() for one in held):
            wanted = list(map(stem, _WORD.findall(value.casefold())))
            for at in range(len(asked)):
                if wanted and asked[at : at + len(wanted)] == wanted:
                    start, end = tokens[at].start(), tokens[at + len(wanted) - 1].end()
                    written = self.question[start:end]
                    # A code, such as US or grade A, counts only if it is written just so.
                    if (written == value and value.isupper() and at) or self._is_telling(written):
                        known = spans.setdefault((start, end), {})
                        known[place] = value if written == value else known.get(place, value)
        return [
            Mention(*span, spans[span])
            for span in sorted(spans)
            if not any(one != span and one[0] <= span[0] < span[1] <= one[1] for one in spans)
        ]

    def _is_telling(self, word: str) -> bool:
        plain = word.casefold()
        common = plain in _SMALL_WORDS or stem(plain) in self._vocabulary or word.isdigit()
        return not common and (len(word) > 2 or not word.isascii())

    def _tables(self) -> list[str]:
        """Those that it names, in its order."""
        said = stems(re.sub(r"\border(ed)? by|(ing|al) order\b", "", self.wording.text))
        found = {
            name: at
            for name, relation in self.schema.items()
            for at in reversed(range(len(said)))
            if said[at : at + len(wanted := stems(relation.table))] == wanted and wanted
        }
        return sorted(found, key=found.__getitem__)

    def _names(self, place: Place) -> bool:
        own = self.own_stems(place)
        return bool(own) and own <= set(self.stems) and (not self.is_key(place) or "id" in own)

    def _meant(self, phrase: str) -> tuple[str | None, list[Place]]:
        """The table and the columns that the first words of a phrase name."""
        words = _PHRASE_END.split(phrase)[0].split()[:3]
        words = [word for at, word in enumerate(words) if not (at and word.endswith("ed"))]
        said = set(stems(" ".join(words)))
        tables = [name for name in self.tables if set(stems(self.schema[name].table)) <= said]
        columns = [place for place in self.named if self.own_stems(place) <= said]
        columns = [place for place in columns if place.table in tables] or columns
        return (tables[-1] if tables else None), columns

    def _groups(self) -> list[Place]:
        """The columns of which each value may be meant to get a row."""
        wording = self.wording
        by = "" if wording.sorted or wording.extreme else "|by"
        for found in re.finditer(rf"\b(each|per|every{by}) (?=(.*))", wording.text):
            table, columns = self._meant(found[2])
            if found[1] == "by":  # unlike "by Irish authors" and "by price"
                table = table if len(found[2].split()) == 1 else None
                columns = [
                    one for one in columns if one not in self.measures and "_" not in found[2]
                ]
            if columns:
                return columns
            if table and (name := label(self.schema[table])):
                return [Place(table, name.name)]
        return []

    def _strangers(self, rest: str) -> list[str]:
        """Proper names that the database does not hold as they are written."""
        found = re.findall(r"(?<=[^.?!:] )[^\W\d_]{2,}", rest)
        known = self.wording.dated or sum(word[0].isupper() for word in found) * 2 > len(found) > 4
        return [
            word for word in found if word[0].isupper() and self._is_telling(word) and not known
        ]

    def _qualifiers(self) -> list[str]:
        """Words that call for a filter but are no value: `active` in "active users"."""
        words = re.findall(r"\w+", self.wording.text)
        nouns = {word for name in self.tables for word in stems(self.schema[name].table)}
        found = [
            words[at]
            for at in range(1, len(words))
            if (
                stem("".join(words[at + 1 : at + 2])) in nouns
                and words[at - 1] in _BEFORE_ADJECTIVE
            )
            or (at == len(words) - 1 and words[at - 1] in ("are", "were") and self.tables)
        ]
        found = [word for word in found if "_" not in word and not _NO_FILTER.fullmatch(word)]
        return [word for word in found if self._is_telling(word)]
