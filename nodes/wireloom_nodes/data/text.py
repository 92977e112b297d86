"""Nodes that make, cut and join text."""

from typing import Annotated

from wireloom.pack import node
from wireloom.signature import Hint


@node(output="text", category="Text", pure=True)
def template(template: Annotated[str, Hint(multiline=True)]) -> str:
    """Fill in a text. Each `{{name}}` that you type becomes an input.

    Args:
        template: The text, with `{{name}}` wherever a wired value goes.

    Returns:
        text: The filled text.
    """
    return template
