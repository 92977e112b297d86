"""A value for a port, from the text that a person typed in an argument or a cell."""

from typing import Any

from wireloom.errors import WireloomError
from wireloom.formats.json_text import parse_json
from wireloom.formats.yaml_read import parse_yaml
from wireloom.settings import Limits
from wireloom.values import ANY, JSON, MESSAGES, TABLE, TEXT, Type


def parse_typed(text: str, kind: Type, limits: Limits, suffix: str | None = None) -> Any:
    """`suffix` is that of the file the text is from, if it is from one."""
    structured = text.lstrip().startswith(("[", "{"))
    if kind.item and not structured and suffix not in (".yaml", ".yml"):
        return (
            [line for line in text.splitlines() if line.strip()]
            if suffix is not None or not text
            else text
        )
    if kind == MESSAGES and not structured and suffix is None:
        return text
    if kind.item or kind in (JSON, TABLE, MESSAGES) or (kind == ANY and structured):
        try:
            return parse_json(text, limits)
        except WireloomError:
            if suffix == ".json":
                raise
            return parse_yaml(text, limits)
    return text if kind in (TEXT, ANY) else text.strip()
