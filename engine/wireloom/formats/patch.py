"""Changing a file's text only where its data changed, so comments and spacing stay as typed."""

import json
import re
from typing import Any

from wireloom.formats.json_text import dump_json
from wireloom.formats.spans import Span
from wireloom.formats.yaml_write import dump_inline, dump_yaml

_ABSENT = object()


def same(first: Any, second: Any) -> bool:
    """Unlike `==`, this tells 1 from 1.0 and true, and NaN equals itself."""
    return (
        first is not _ABSENT and len({json.dumps(x, sort_keys=True) for x in (first, second)}) == 1
    )


def comments_in(text: str, span: Span, start: int, end: int) -> list[str]:
    found = []
    for first, last in [*span.content(), (end, end)]:
        found += re.findall(r"#.*", text[start:first])
        start = last
    return found


class Patch:
    """Edits to `text`, whose lines end in LF."""

    def __init__(self, text: str, is_json: bool) -> None:
        self.text, self.is_json = text, is_json
        self.edits: list[tuple[int, int, str]] = []

    def apply(self, root: Span, old: dict[str, Any], new: dict[str, Any]) -> str:
        self.change_map(root, old, new)
        pieces, position = [], 0
        for start, end, replacement in sorted(self.edits, key=lambda edit: edit[:2]):
            pieces += [self.text[position:start], replacement]
            position = max(position, end)
        return "".join([*pieces, self.text[position:]])

    def line_start(self, offset: int) -> int:
        return self.text.rfind("\n", 0, offset) + 1

    def line_end(self, offset: int) -> int:
        end = self.text.find("\n", offset)
        return len(self.text) if end < 0 else end

    def indent(self, offset: int) -> str:
        before = self.text[self.line_start(offset) : offset]
        return before[: len(before) - len(before.lstrip())]

    def column(self, offset: int) -> str:
        return " " * (offset - self.line_start(offset))

    def inline(self, value: Any, offset: int) -> str:
        return dump_json(value, self.indent(offset)) if self.is_json else dump_inline(value)

    def block_entry(self, key: str, value: Any, column: str) -> str:
        return re.sub(r"\n(?=.)", "\n" + column, dump_yaml({key: value}).removesuffix("\n"))

    def change(self, span: Span, key: str | int, old: Any, new: Any, in_block: bool) -> None:
        if same(old, new):
            return
        if span.style in ("{", ":") and isinstance(old, dict) and isinstance(new, dict):
            if self.change_map(span, old, new):
                return
        elif span.style in ("[", "-") and isinstance(old, list) and isinstance(new, list):  # noqa: SIM102
            if len(old) == len(new) == len(span.children):
                for index, child in span.children.items():
                    self.change(child, index, old[int(index)], new[int(index)], in_block=False)
                return
        if not in_block:
            self.edits.append((span.start, span.end, self.inline(new, span.start)))
            return
        column, end = self.column(span.key_start), self.line_end(span.end)
        header, newline, body = self.block_entry(str(key), new, column).partition("\n")
        above = comments_in(self.text, span, span.key_start, span.end)
        if span.style == "|":
            above += re.findall(r"#.*", self.text[span.start : self.line_end(span.start)])
        comments = "".join(f"{comment}\n{column}" for comment in above)
        trailing = self.text[span.end : end]
        self.edits.append((span.key_start, end, comments + header + trailing + newline + body))

    def change_map(self, span: Span, old: dict[str, Any], new: dict[str, Any]) -> bool:
        """False if no entry stays, so that the map must be written anew."""
        renamed = {
            before: after
            for before, after in zip(old, new, strict=False)
            if before not in new and after not in old and after not in span.children
        }
        spans = {renamed.get(str(key), str(key)): child for key, child in span.children.items()}
        old = {renamed.get(key, key): value for key, value in old.items()}
        kept = [key for key in spans if key in new or key not in old]
        if not kept:
            return False
        in_block = span.style == ":"
        for key in spans.keys() - kept:
            self.remove(spans[key], [spans[other] for other in kept], in_block)
        previous, new_names = None, set(renamed.values())
        for key, value in new.items():
            if key not in spans:
                if not same(old.get(key, _ABSENT), value):
                    last = previous or spans[kept[-1]]
                    self.insert(spans[kept[-1]] if key == "layout" else last, key, value, in_block)
                continue
            previous, count = spans[key], len(self.edits)
            self.change(previous, key, old.get(key, _ABSENT), value, in_block)
            rewritten = any(edit[0] == previous.key_start for edit in self.edits[count:])
            if key in new_names and not rewritten:
                self.edits.append((previous.key_start, previous.key_end, self.inline(key, 0)))
        return True

    def remove(self, entry: Span, kept: list[Span], in_block: bool) -> None:
        start, end = entry.key_start, entry.end
        if in_block:
            start, end = max(self.line_start(start) - 1, 0), self.line_end(end)
        elif start > kept[-1].end:
            start = kept[-1].end
        else:
            end = next(other.key_start for other in kept if other.key_start > start)
        self.edits.append((start, end, ""))

    def insert(self, after: Span, key: str, value: Any, in_block: bool) -> None:
        start = after.key_start
        if in_block:
            column, at = self.column(start), self.line_end(after.end)
            self.edits.append((at, at, f"\n{column}{self.block_entry(key, value, column)}"))
        else:
            own_line = len(self.indent(start)) == len(self.column(start))
            gap = "\n" + self.indent(start) if own_line else " "
            entry = f"{self.inline(key, start)}: {self.inline(value, start)}"
            self.edits.append((after.end, after.end, f",{gap}{entry}"))
