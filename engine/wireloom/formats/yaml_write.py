"""YAML as people like to read it: code and prompts as blocks, short collections on one line."""

import io
import math
import re
from typing import Any

import yaml

from wireloom.formats.yaml_read import resolve_plain
from wireloom.values import Spelled

_ONE_LINE = 70
_UNFIT_FOR_BLOCK = re.compile(
    r"\A\s*\Z|\A\n*\t|\n\n\Z|[^\t\n\x20-\x7e\xa0-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]"
    r"|[\u2028\u2029\ufeff]"
)


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True

    def choose_scalar_style(self) -> Any:
        event: Any = self.event
        if event.style == "|":
            # PyYAML would escape a whole proc for one tab or trailing space, which blocks do hold.
            return '"' if self.flow_level or self.simple_key_context else "|"
        return super().choose_scalar_style()

    def represent_data(self, data: Any) -> yaml.Node:
        if type(data) is float and math.isfinite(data):
            data = Spelled(repr(data), data)
        if isinstance(data, Spelled):
            plain = self.resolve(yaml.ScalarNode, data, (True, False))
            return yaml.ScalarNode(plain, str(data))
        if isinstance(data, str):
            style = None if type(resolve_plain(data)) is str else "'"
            if re.search("[\n\x85\u2028\u2029]", data):
                style = '"' if _UNFIT_FOR_BLOCK.search(data) else "|"
            return yaml.ScalarNode("tag:yaml.org,2002:str", str(data), style=style)
        node = super().represent_data(data)
        if isinstance(node, yaml.CollectionNode):
            items = list(data.values() if isinstance(data, dict) else data)
            flat = not any(isinstance(item, dict | list) or "\n" in str(item) for item in items)
            node.flow_style = flat and len(str(data)) <= _ONE_LINE
        return node


def _dump(data: Any, flow: bool) -> str:
    stream = io.StringIO()
    dumper = _Dumper(stream, allow_unicode=True, sort_keys=False, width=2**30)
    dumper.open()
    root: Any = dumper.represent_data(data)
    root.flow_style = flow
    dumper.serialize(root)
    return stream.getvalue()


def dump_yaml(data: dict[str, Any]) -> str:
    return _dump(data, flow=False)


def dump_inline(value: Any) -> str:
    """The value on one line, fit to stand inside brackets."""
    return _dump([value], flow=True).strip()[1:-1]
