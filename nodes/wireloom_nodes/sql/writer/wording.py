"""What the English of a question asks for. In another language, none of it is found."""

import re
from typing import NamedTuple

from wireloom_nodes.sql.names import stems

_SPOKEN = "two|three|four|five|six|seven|eight|nine|ten|eleven|twelve"
_NUMBER = re.compile(
    rf"(?<![\w.:/-])(\d{{1,3}}(?:,\d{{3}})+|\d+(?:\.\d+)?|{_SPOKEN})"
    r"(?![\w:/%-]|[.,]\d| ?(?:percent|thousand|million|billion|decimal))"
)
_MORE = "more|greater|higher|larger|bigger|longer|later|heavier"
_LESS = "less|fewer|lower|smaller|shorter|earlier|cheaper"
_COMPARISONS = (
    (">=", r"at least|no (less|fewer) than|since|minimum of|between"),
    ("<=", r"at most|no more than|up to|until|maximum of|between \S+ and"),
    (">", rf"({_MORE})( \w+)? than|over|above|after|exceed\w*"),
    ("<", rf"({_LESS})( \w+)? than|under|below|before"),
)
_HIGH = (
    "highest|largest|biggest|greatest|longest|heaviest|latest|newest|busiest|best|top|"
    "max(imum)?|(?<!at )most"
)
_LOW = "lowest|smallest|shortest|lightest|cheapest|earliest|fewest|min(imum)?|(?<!at )least"
_OTHER_EXTREME = r"(old|young|fast|slow|tall|rich|far|near|clos|hott|cold|deep|wid)(th)?est|worst"
_NEGATION = r"not|never|no(?! (more|less|fewer))|without|\w+n['’]t|except|missing|outside"
_SORTING = "sort(ed)?|order(ed)? by|in .*order|rank(ed)?|alphabetical(ly)?|(a|de)scending"
_MONTHS = "january|february|march|april|june|july|august|september|october|november|december"
_DATES = (
    rf"{_MONTHS}|(in|of) may|may \d+|\d{{4}}-\d\d|today|"
    r"(last|past|this)( \w+)? (day|week|month|year)s?"
)
_COMMON = "the|how|what|which|who|when|where|list|show|are|is|of|count|give|find"

MONEY = set(stems("total amount price cost revenue sales value fee charge"))
PRICES, QUANTITIES = set(stems("price cost")), set(stems("quantity qty units"))
# What people say, and the words that columns for it tend to have.
_SENSES = (
    ("spen[dt]s?|spending|revenue|sales|turnover|worth|money", MONEY),
    (r"expensive|cheap\w*|costs?|pricey|priciest", PRICES),
    (r"earn\w*|paid|pay|wages?", set(stems("salary wage pay income"))),
    (r"old(er|est)?|young(er|est)?|born", set(stems("age birth born dob founded"))),
    ("units|sold|sell(s|ing)?", QUANTITIES),
    (r"heav\w+|light(er|est)|weighs?", {"weight"}),
    (r"recent(ly)?|latest|newest|earliest", set(stems("date year time created"))),
)


class Number(NamedTuple):
    """`comparison` is the operator that the words around it mean, if they mean one. `unit` is the
    stem of the word after it."""

    value: float
    comparison: str
    unit: str

    @property
    def spelled(self) -> str:
        return f"{self.value:f}".rstrip("0").rstrip(".")

    @property
    def is_year(self) -> bool:
        return self.value in range(1800, 2200)


class Wording:
    """`text` is the question in small letters, with the database's values in it blanked out."""

    def __init__(self, text: str) -> None:
        self.text, has = text, self.has
        self.english = has(_COMMON)
        self.highest, self.lowest = has(_HIGH), has(_LOW)
        self.extreme = self.highest or self.lowest or has(_OTHER_EXTREME)
        self.average = has("average|mean|avg")
        self.against_average = has("(than|above|below|over|under)( the)? average")
        self.counts = has("how many|how often|count|(?<!average )number of")
        self.sums = has("total|sum|in all|altogether|combined|overall")
        self.takings = has("revenue|turnover|sales|spen[dt]s?|spending")
        self.each = has("each|per|every|breakdown|grouped")
        self.period = next((unit for unit in ("month", "year") if self._per(unit)), "")
        self.distinct = has("different|distinct|unique")
        self.negated, self.sorted, self.dated = has(_NEGATION), has(_SORTING), has(_DATES)
        self.computes = has("percent(age)?|ratio|share|fraction|proportion|difference|median")
        self.matches = has(r"(start|begin|end)\w* with|contain\w*")
        self.names_things = bool(
            re.match(r"\W*(which|who|list|name)\b(?! the (total|av|num))", text)
        )
        self.senses = {word for said, words in _SENSES if has(said) for word in words}
        self.limit: int | None = None
        self.numbers: list[Number] = []
        for found in _NUMBER.finditer(text):
            self._read_number(found[1], text[: found.start()], text[found.end() :])

    def has(self, pattern: str) -> bool:
        return bool(re.search(rf"\b({pattern})\b", self.text))

    def _per(self, unit: str) -> bool:
        return self.has(f"(each|per|every|by) {unit}")

    def _read_number(self, written: str, before: str, after: str) -> None:
        spoken = _SPOKEN.split("|")
        value = spoken.index(written) + 2 if written in spoken else float(written.replace(",", ""))
        meant = (sign for sign, said in _COMPARISONS if re.search(rf"\b({said})[\s$€£]*$", before))
        comparison = next(meant, "")
        if re.match(rf"( \w+)? or ({_MORE}|above|over)", after):
            comparison = ">="
        elif re.match(rf"( \w+)? or ({_LESS}|below|under)", after):
            comparison = "<="
        counted = re.search(r"\b(top|first|which|the|what|bottom) $", before)
        if counted and self.extreme and value in range(1000):
            self.limit = int(value)
        else:
            self.numbers.append(Number(value, comparison, "".join(stems(after)[:1])))

    def descending(self, column: list[str]) -> bool | None:
        """Whether the extreme is the high end of a column with these words. None if unclear."""
        if self.has("oldest|youngest"):
            return self.has("oldest") == ("age" in column)
        if self.highest == self.lowest or (self.has("best|top") and "rank" in column):
            return None
        return self.highest
