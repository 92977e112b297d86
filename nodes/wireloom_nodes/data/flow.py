"""Nodes that choose and compare, for branches."""

from typing import Any

from wireloom.pack import node
from wireloom.values import SKIPPED


@node(output="value", category="Flow", pure=True)
def first(values: list[Any]) -> Any:
    """Join branches: pass on the first value that was not skipped.

    If every one was skipped, so is this node.

    Args:
        values: One wire from each branch, in order of preference.

    Returns:
        value: The first of them. Empty text, 0, false and null count as values.
    """
    return values[0] if values else SKIPPED
