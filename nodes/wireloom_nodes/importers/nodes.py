"""Small nodes for what other programs do by themselves."""

import json
import os
from collections.abc import Iterator
from typing import Any, TypedDict

from wireloom.errors import NodeError, WireloomError
from wireloom.graph import Node
from wireloom.pack import Code, Context, Need, node
from wireloom.settings import keep_secret
from wireloom.signature import Signature


def _variable(node: Node) -> Iterator[Need]:
    name = node.values.get("name")
    yield Need("read", f"the environment variable {name}" if name else "any environment variable")


@node(output="value", category="Data", pure=True, needs=_variable)
def env(name: str) -> str:
    """Read an environment variable, such as a key that should not stand in the graph.

    Args:
        name: The variable. It is an error if it is not set.

    Returns:
        value: Its text. History and logs mask it, if it has ten characters or more.
    """
    if name not in os.environ:
        raise NodeError(f"the environment variable {name} is not set. Set it, and run again.")
    keep_secret(os.environ[name])
    return os.environ[name]


@node(output="text", category="Text", pure=True)
def escape_json(text: str) -> str:
    """Escape a text, so that a template can put it between the quotes of a JSON string.

    Args:
        text: Any text.

    Returns:
        text: The text with its quotes, backslashes and line breaks escaped.
    """
    return json.dumps(text, ensure_ascii=False)[1:-1]


class Rounds(TypedDict):
    numbers: list[int]
    count: int
    asked: int


@node(category="Flow")
def rounds(run: Context, count: int) -> Rounds:
    """Number the rounds of a loop that counts from 0 and always runs once.

    Args:
        count: How many rounds. Fewer than one still gives one.

    Returns:
        numbers: 0, 1, 2 and so on, for `each`.
        count: How many numbers there are.
        asked: The count that it was given.
    """
    run.limits.check("items", count, "the loop has {} rounds")
    return Rounds(numbers=list(range(max(count, 1))), count=max(count, 1), asked=count)


def _reason(node: Node) -> Signature:
    """With no ports to go by, the node keeps all its wires, and `check` shows the reason."""
    raise WireloomError(str(node.keys.get("help") or "it stands for something still to be built."))


@node(category="Flow", code=Code("python", "# What belongs here.\n", _reason))
def unconverted(run: Context) -> Any:
    """Stand for something that an import could not convert.

    Its `help` says why, and its `code` holds what the original had. A graph does not run until
    each such node is replaced or removed.
    """
    return _reason(run.node)
