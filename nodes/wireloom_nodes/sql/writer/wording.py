"""What the English of a question asks for. In another language, none of it is found."""

import re
from typing import NamedTuple

_NUMBER_WORDS = "two three four five six seven eight nine ten eleven twelve"
_NUMBER = re.compile(
    rf"(?<![\w.:/-])(\d{{1,3}}(?:,\d{{3}})+|\d+(?:\.\d+)?|{_NUMBER_WORDS.replace(' ', '|')})"
    r"(?![\w:/%-]|[.,]\d| ?(?:percent|thousand|million|billion|decimal))"
)
_COMPARISONS = (
    (">=", r"at least|no (less|fewer) than|since|minimum of"),
    ("<=", r"at most|no more than|up to|until|maximum of"),
    (
        ">",
        r"(more|greater|higher|larger|bigger|longer|later|heavier)( \w+)? than|over|above|after|exceed\w*",
    ),
    ("<", r"(less|fewer|lower|smaller|shorter|earlier|cheaper)( \w+)? than|under|below|before"),
    (">=", r"between"),
    ("<=", r"between \S+ and"),
)
_HIGH = r"highest|largest|biggest|greatest|longest|heaviest|latest|newest|busiest|best|top|max(imum)?|(?<!at )most"
_LOW = r"lowest|smallest|shortest|lightest|cheapest|earliest|fewest|min(imum)?|(?<!at )least"
_OTHER_EXTREME = (
    r"(?!(inte|fo|ar|ha|p)?r(v)?est|request|suggest|contest|protest|invest|\w*west)\w{3,}est|worst"
)
_COMMON = r"the|how|what|which|who|when|where|list|show|are|is|of|count|give|find"


class Number(NamedTuple):
    """`comparison` is the operator that the words before it mean, if they mean one."""

    value: float
    comparison: str

    @property
    def spelled(self) -> str:
        return f"{self.value:f}".rstrip("0").rstrip(".")

    @property
    def is_year(self) -> bool:
        return self.value in range(1800, 2200)


class Wording:
    """`text` is the question in small letters, without the database's values that it quotes."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.english = self.has(_COMMON)
        self.highest, self.lowest = self.has(_HIGH), self.has(_LOW)
        self.extreme = self.highest or self.lowest or self.has(_OTHER_EXTREME)
        self.average = self.has("average|mean|avg")
        self.counts = self.has("how many|how often|count|(?<!average )(?<!total )number of")
        self.sums = self.has("total|sum|in all|altogether|combined|overall")
        self.each = self.has("each|per|every|breakdown|grouped")
        self.distinct = self.has("different|distinct|unique")
        self.negated = self.has(
            r"not|never|no(?! (more|less|fewer))|without|\w+n['’]t|except|missing|outside|other than"
        )
        self.sorted = self.has(
            "sort(ed)?|order(ed)? by|in .*order|rank(ed)?|alphabetical(ly)?|(a|de)scending"
        )
        self.names_things = bool(re.match(r"\W*(which|who|list|name)\b", text))
        self.limit: int | None = None
        self.numbers: list[Number] = []
        for found in _NUMBER.finditer(text):
            self._read_number(found[1], text[: found.start()], text[found.end() :])

    def has(self, pattern: str) -> bool:
        return bool(re.search(rf"\b({pattern})\b", self.text))

    def _read_number(self, written: str, before: str, after: str) -> None:
        spoken = _NUMBER_WORDS.split()
        value = spoken.index(written) + 2 if written in spoken else float(written.replace(",", ""))
        meant = (sign for sign, said in _COMPARISONS if re.search(rf"\b({said})\W*$", before))
        comparison = next(meant, "")
        if re.match(r"( \w+)? or (more|higher|later|above|over)", after):
            comparison = ">="
        elif re.match(r"( \w+)? or (less|fewer|lower|earlier|below|under)", after):
            comparison = "<="
        counted = re.search(r"\b(top|first|which|the|what|bottom) $", before)
        if counted and self.extreme and value < 1000 and value == int(value):
            self.limit = int(value)
        else:
            self.numbers.append(Number(value, comparison))

    def descending(self, column: list[str]) -> bool | None:
        """Whether the extreme is the high end of a column with these words. None if unclear."""
        if self.has("oldest|youngest"):
            return self.has("oldest") == ("age" in column)
        if self.highest == self.lowest or self.has("best") and "rank" in column:
            return None
        return self.highest
