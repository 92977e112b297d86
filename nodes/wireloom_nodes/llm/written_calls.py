"""Tool calls that a model wrote as text, where the server should have found them."""

import re
from collections.abc import Collection
from typing import Any

from wireloom_nodes.clients.chat.reply import tool_call
from wireloom_nodes.llm.structured import values_in

_MARKS = r"</?tool_calls?>|\[TOOL_CALLS\]|<\|python_tag\|>|<\|tool_call\|>|</?function_calls?>"
_WRAPPING = re.compile(rf"\s*(?:{_MARKS}|```\w*)?\s*[{{\[]")
_ARGUMENTS = ("arguments", "parameters", "args")


def written_calls(text: str, tools: Collection[str]) -> list[dict[str, Any]]:
    """The calls in a reply that opens with them, if all are whole and name these tools."""
    if not _WRAPPING.match(text):
        return []
    try:
        values = values_in(text)
    except ValueError:
        return []
    calls = []
    for value in values:
        for one in value if isinstance(value, list) else [value]:
            function = one.get("function", one) if isinstance(one, dict) else None
            if not isinstance(function, dict) or str(function.get("name")) not in tools:
                return []
            key = next((key for key in _ARGUMENTS if key in function), None)
            if key is None:
                return []
            calls.append(tool_call({"name": function["name"], "arguments": function[key]}))
    return calls


def is_attempted_call(text: str, tools: Collection[str]) -> bool:
    """Whether a reply is a tool call of some kind, however broken, and so not an answer."""
    names = "|".join(map(re.escape, tools))
    signs = (
        _MARKS,
        r"<function=",
        rf"""["'](?:name|tool|function|action)["']\s*:\s*["'](?:{names})["']""",
        r"""["']name["']\s*:\s*["'][\w.-]+["']\s*,\s*["']arguments["']\s*:""",
        rf"\A[\s`\[]*(?:\w+\n)?(?:{names})\s*[({{]",
    )
    return bool(re.search("|".join(signs), text, re.MULTILINE))
