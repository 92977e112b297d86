"""From a table to the series of a chart."""

import datetime
import math
import re
from typing import Any, NamedTuple

from wireloom.errors import NodeError, suggest
from wireloom.values import Table, describe, to_text

MOST_BARS, MOST_SERIES = 300, 20
_DECIMAL_COMMA = re.compile(r"[-+]?\d+,(\d{1,2}|\d{4,})")
_ID = re.compile(r"(?i:(.*[_ ])?id)|.*[a-z]I[dD]")


class Plot(NamedTuple):
    """Each series has a value, or NaN, for each of `positions`."""

    kind: str
    x: str
    y: str
    positions: list[Any]
    series: dict[str, list[float]]


def _number(cell: Any) -> float | None:
    """NaN for an empty cell, and None for what is no number. The cells of a CSV file are text."""
    if cell is None or cell == "":
        return math.nan
    if isinstance(cell, str) and _DECIMAL_COMMA.fullmatch(cell.strip()):
        cell = cell.replace(",", ".")
    try:
        return float(cell) if math.isfinite(float(cell)) else math.nan
    except (TypeError, ValueError, OverflowError):
        return None


def _is_numeric(cells: list[Any]) -> bool:
    numbers = list(map(_number, cells))
    return None not in numbers and any(number == number for number in numbers)


def _numbers(name: str, cells: list[Any]) -> list[float]:
    numbers = []
    for row, cell in enumerate(cells, 1):
        if (number := _number(cell)) is None:
            raise NodeError(
                f"the column '{name}' holds {describe(cell)} in row {row}, which is not a plain "
                "number. Correct it, or choose another column."
            )
        numbers.append(number)
    return numbers


def _dates(cells: list[Any]) -> list[datetime.datetime] | None:
    try:
        whole = [f"{cell}-01" if re.fullmatch(r"\d{4}-\d\d", cell) else cell for cell in cells]
        return [datetime.datetime.fromisoformat(cell).replace(tzinfo=None) for cell in whole]
    except (TypeError, ValueError):
        return None


def _label(cell: Any) -> str:
    return "(empty)" if cell is None or cell == "" else to_text(cell)


def arrange(table: Table, kind: str, x: str, y: list[str], by: str) -> Plot:
    records = table.records()
    if not records:
        raise NodeError("the table has no rows, so there is nothing to draw.")
    columns = {name: [row[name] for row in records] for name in records[0]}

    def column(name: str) -> str:
        close = (one for one in columns if one.strip().casefold() == name.strip().casefold())
        if found := name if name in columns else next(close, None):
            return found
        raise NodeError(f"the table has no column '{name}'.{suggest(name, columns, 'It has')}")

    x, y, by = x and column(x), [column(name) for name in y if name], by and column(by)
    numeric = [name for name, cells in columns.items() if _is_numeric(cells)]
    free = [name for name in columns if name not in (x, by, *y)]
    if kind == "histogram":
        y, x = y or ([x] if x else []), ""
    elif not x and free and (y or len(free) > 1):
        texts = [name for name in free if name not in numeric]
        x = (texts or (free if len(records) > 1 else [""]))[0]
        repeats = len(texts) > 1 and len(set(map(_label, columns[x]))) < len(records)
        by = by or (texts[1] if repeats and len(y or numeric) == 1 else "")
    amounts = [name for name in free if name in numeric and name != x]
    y = y or [name for name in amounts if not _ID.fullmatch(name)] or amounts
    if not y:
        raise NodeError(f"no column holds only numbers. Set `y` to one of: {', '.join(columns)}.")
    series = {name: _numbers(name, columns[name]) for name in y}
    if not x and len(records) == 1 and kind != "histogram":
        return Plot(
            "bar" if kind == "auto" else kind, "", "", [*y], {"": [v[0] for v in series.values()]}
        )
    cells = columns[x] if x else list(range(1, len(records) + 1))
    scale: list[Any] | None = _numbers(x, cells) if _is_numeric(cells) else _dates(cells)
    if kind == "auto":
        in_order = scale and (x not in numeric or all(one in range(1800, 2200) for one in scale))
        kind = (
            "line"
            if in_order and len(records) > 2
            else "scatter"
            if scale and len(records) > 12
            else "bar"
        )
    positions = scale if scale and kind in ("line", "scatter") else list(map(_label, cells))
    if by:
        positions, series = _split(positions, series, list(map(_label, columns[by])), kind, by)
    if kind in ("bar", "pie") and len(positions) > MOST_BARS:
        raise NodeError(
            f"{len(positions):,} rows are too many for a {kind} chart, which takes {MOST_BARS}. "
            "Group or limit them first, or draw a line or a histogram."
        )
    return Plot(kind, x, y[0] if len(y) == 1 else "", positions, series)


def _split(
    positions: list[Any], series: dict[str, list[float]], groups: list[str], kind: str, by: str
) -> tuple[list[Any], dict[str, list[float]]]:
    names = dict.fromkeys(groups)
    if len(series) > 1 or len(names) > MOST_SERIES:
        raise NodeError(
            f"a series for each '{by}' needs one `y`, and at most {MOST_SERIES} values."
        )
    (values,) = series.values()
    if kind in ("scatter", "histogram"):
        pairs = list(zip(groups, values, strict=True))
        return positions, {name: [v if g == name else math.nan for g, v in pairs] for name in names}
    found = dict(zip(zip(groups, positions, strict=True), values, strict=True))
    if len(found) < len(values):
        raise NodeError(f"some rows have the same `x` and '{by}'. Add them up first, with `sql`.")
    shared = list(dict.fromkeys(positions))
    return shared, {name: [found.get((name, at), math.nan) for at in shared] for name in names}
