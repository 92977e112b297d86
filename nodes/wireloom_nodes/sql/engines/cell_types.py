"""Giving types to columns of text, as people and spreadsheets write numbers and dates."""

from typing import Any, NamedTuple

from wireloom_nodes.sql.names import literal

_MISSING = r"(?i)|-|–|n/?a|nan|null|none|#(n/a|div/0!|value!|ref!|num!|name\?)"
_ORNAMENTS = r"^[$€£¥] ?| ?[$€£¥]$|[\x{a0}\x{202f}]"
_WHOLE = r"[-+]?(0|[1-9]\d{0,17})"
_GROUPED = r"[-+]?[1-9]\d{{0,2}}({0}\d{{3}})+"
_DAY = r"\d{4}[-/]\d\d[-/]\d\d"
_SLASHED = r"\d\d?/\d\d?/\d{4}"


class _Form(NamedTuple):
    """`every` cell must match the one pattern, and `some` cell the other, which rules out a second
    reading. `cast` has `{}` for the cell, and gives NULL where it fails."""

    every: str
    cast: str
    some: str = ""


_FORMS = (
    _Form(_WHOLE, "TRY_CAST({} AS BIGINT)"),
    _Form(rf"({_WHOLE}(\.\d+)?|[-+]?\.\d+)([eE][-+]\d+)?", "TRY_CAST({} AS DOUBLE)"),
    _Form(
        rf"({_WHOLE}|{_GROUPED.format('[.]')})(,\d+)?",
        "TRY_CAST(replace(replace({}, '.', ''), ',', '.') AS DOUBLE)",
        r".*,(\d{1,2}|\d{4,})|[-+]?(0|\d{4,}),\d+",
    ),
    _Form(
        rf"({_WHOLE}|{_GROUPED.format(',')})(\.\d+)?",
        "TRY_CAST(replace({}, ',', '') AS DOUBLE)",
        r".*,.*[.,].*",
    ),
    _Form("(?i)true|false", "TRY_CAST({} AS BOOLEAN)"),
    _Form(_DAY, "TRY_CAST({} AS DATE)"),
    _Form(rf"{_DAY}([ T]\d\d:\d\d(:\d\d(\.\d+)?)?)?", "TRY_CAST({} AS TIMESTAMP)"),
    _Form(r"\d\d?\.\d\d?\.\d{4}", "try_strptime({}, '%d.%m.%Y')::DATE"),
    _Form(r"\d\d? \pL+ \d{4}", "try_strptime({}, ['%d %b %Y', '%d %B %Y'])::DATE"),
    _Form(_SLASHED, "try_strptime({}, '%d/%m/%Y')::DATE", r"(1[3-9]|[23]\d)/.*"),
    _Form(_SLASHED, "try_strptime({}, '%m/%d/%Y')::DATE", r".*/(1[3-9]|[23]\d)/.*"),
)


def typed(link: Any, table: str, column: str) -> tuple[str, str | None]:
    """The expression that gives a column its type, and any cell that keeps figures as text."""
    bare = f"regexp_replace(trim({column}), {literal(_ORNAMENTS)}, '', 'g')"
    cell = f"if(regexp_full_match(trim({column}), {literal(_MISSING)}), NULL, {bare})"

    def first(test: str) -> str | None:
        asked = f"SELECT {column} FROM {table} WHERE {cell} IS NOT NULL AND ({test}) LIMIT 1"
        return next((value for (value,) in link.execute(asked).fetchall()), None)

    def matches(pattern: str) -> str:
        return f"regexp_full_match({cell}, {literal(pattern)})"

    for form in _FORMS:
        cast = form.cast.format(cell)
        fits = first(f"NOT {matches(form.every)} OR {cast} IS NULL") is None
        if fits and first(matches(form.some or form.every)) is not None:
            return cast, None
    figures = matches(r"[-+]?\d[\d.,/]*")
    (share,) = link.execute(f"SELECT avg(({figures})::INT) FROM {table}").fetchone()
    odd = first(f"NOT {figures}") or first(matches(".*[,/].*")) if (share or 0) > 0.5 else None
    return f"trim({column})", odd
