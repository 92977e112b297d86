"""Nodes that choose and compare, for branches."""

import operator
from collections.abc import Callable
from decimal import Decimal, InvalidOperation
from typing import Annotated, Any, Literal

from wireloom.errors import NodeError
from wireloom.pack import node
from wireloom.signature import Hint
from wireloom.values import SKIPPED, Table, describe, to_text

Test = Literal[
    "equals", "differs from", "contains", "starts with", "ends with",
    "is more than", "is at least", "is less than", "is at most", "is empty",
]  # fmt: skip

_ORDERS: dict[str, Callable[[Decimal, Decimal], bool]] = {
    "is more than": operator.gt,
    "is at least": operator.ge,
    "is less than": operator.lt,
    "is at most": operator.le,
}


@node(output="value", category="Flow", pure=True)
def first(values: Annotated[list[Any], Hint(gaps=True)]) -> Any:
    """Join branches: pass on the first value that was not skipped.

    If every one was skipped, so is this node.

    Args:
        values: One wire from each branch, in order of preference, or the items of one list.

    Returns:
        value: The first of them. Empty text, 0, false and null count as values.
    """
    return next((value for value in values if value is not SKIPPED), SKIPPED)


def _number(value: Any) -> Decimal | None:
    try:
        number = Decimal(to_text(value))
    except InvalidOperation:
        return None
    return None if number.is_nan() else number


@node(category="Flow", pure=True)
def compare(value: Any, test: Test = "equals", other: Any = "", exact: bool = False) -> bool:
    """Test a value, to give `when`, `unless` or `until` a yes or no.

    Args:
        value: What to test. Text that spells a number can be compared with one.
        test: How to test it. A list `contains` its items, and an object its keys.
        other: What to compare it with.
        exact: Heed letter case, and the spaces around a text.

    Returns:
        result: Whether the test holds.
    """

    def words(item: Any) -> str:
        text = "" if item is None else to_text(item)
        return text if exact else text.strip().casefold()

    def same(item: Any) -> bool:
        # Two texts are compared as text, so that the id 007 is not 7.
        if type(item) in (int, float) or type(other) in (int, float):
            return _number(item) == _number(other) is not None
        nested = isinstance(item, list | dict) and type(item) is type(other)
        return bool(item == other or (not nested and words(item) == words(other)))

    match test:
        case "is empty":
            return not (len(value) if isinstance(value, list | dict | Table) else words(value))
        case "equals" | "differs from":
            return same(value) == (test == "equals")
        case "contains" if isinstance(value, list | dict):
            return any(map(same, value))
        case "contains":
            return words(other) in words(value)
        case "starts with":
            return words(value).startswith(words(other))
        case "ends with":
            return words(value).endswith(words(other))
    left, right = _number(value), _number(other)
    if left is None or right is None:
        raise NodeError(
            f"'{test}' compares numbers, but got {describe(value if left is None else other)}. "
            "regex_find can take a number out of a text."
        )
    return _ORDERS[test](left, right)
