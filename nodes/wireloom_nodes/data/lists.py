"""Nodes that make lists, and tables from lists."""

import math
from fractions import Fraction
from typing import Any

from wireloom.errors import NodeError, counted
from wireloom.pack import Context, node
from wireloom.values import Table, to_text


@node(name="range", output="numbers", category="Data")
def number_range(run: Context, end: float, start: float = 1, step: float = 1) -> list[Any]:
    """Count from `start` to `end`, both included. With `each`, it runs a node so many times.

    Args:
        end: The last number. If the steps lead away from it, the list is empty.
        start: The first number.
        step: The distance between them. A negative one counts down.

    Returns:
        numbers: Whole numbers if `start` and `step` are whole.
    """
    if not step or not all(map(math.isfinite, (start, end, step))):
        raise NodeError("start, end and step must be ordinary numbers, and step cannot be 0.")
    # As typed, so that three steps of 0.1 are 0.3.
    first, last, stride = (Fraction(repr(number)) for number in (start, end, step))
    count = math.floor((last - first) / stride) + 1
    run.limits.check("items", count, "the range has {} numbers")
    if first.denominator == stride.denominator == 1:
        return list(range(int(first), int(first + count * stride), int(stride)))
    return [float(first + index * stride) for index in range(count)]


def _zipped(lists: list[Any], names: list[str]) -> list[list[Any]]:
    """Rows from lists of one length. What is not a list is repeated in every row."""
    lengths = [
        (name, len(one)) for name, one in zip(names, lists, strict=True) if isinstance(one, list)
    ]
    if len({length for _, length in lengths}) > 1:
        sizes = ", ".join(f"{name} has {length:,}" for name, length in lengths)
        raise NodeError(f"the lists must have the same number of items, but {sizes}.")
    rows = range(lengths[0][1] if lengths else 1)
    return [[one[row] if isinstance(one, list) else one for one in lists] for row in rows]


@node(output="items", category="Data", pure=True)
def interleave(lists: list[Any]) -> list[Any]:
    """Take one item from each list in turn, such as a heading, a picture and a chapter.

    Args:
        lists: One wire for each list. They must be of one length; a single value is repeated.

    Returns:
        items: The first items of all the lists, then the second items, and so on.
    """
    names = [f"list {number + 1}" for number in range(len(lists))]
    return [item for row in _zipped(lists, names) for item in row]


@node(output="rows", category="Data", pure=True)
def table(names: list[str], columns: list[Any]) -> Table:
    """Make a table from lists, one for each column.

    Args:
        names: The names of the columns.
        columns: One wire for each name. Lists must be of one length; a single value is repeated.

    Returns:
        rows: The table. A cell is null where its item was skipped.
    """
    if len(names) == 1 and not (len(columns) == 1 and isinstance(columns[0], list)):
        columns = [columns]  # A lone wire brings the column itself, not a list of columns.
    if len(names) != len(columns):
        raise NodeError(
            f"there are {counted(len(names), 'name')} for {counted(len(columns), 'column')}. "
            "Give each column one name. A wire from a skipped node brings no column."
        )
    return Table(map(to_text, names), _zipped(columns, names))


@node(output="rows", category="Data", pure=True)
def cross_table(cells: list[Any], down: list[Any], across: list[str], corner: str = "") -> Table:
    """Lay the results of a `grid` over two ports side by side.

    Args:
        cells: The output of the node that has the `grid`.
        down: The list that the grid names first. Each item gets a row.
        across: The list that it names second. Each item gets a column.
        corner: The name of the first column, which holds the items of `down`.

    Returns:
        rows: The table.
    """
    width = len(across)
    if len(cells) != len(down) * width:
        raise NodeError(
            f"{counted(len(down), 'row')} of {counted(width, 'column')} need "
            f"{counted(len(down) * width, 'cell')}, but there are {len(cells):,}. "
            "Wire `down` and `across` from the same lists as the grid."
        )
    rows = [[label, *cells[row * width : (row + 1) * width]] for row, label in enumerate(down)]
    return Table([corner, *map(to_text, across)], rows)
