"""YAML as people type it.

Data is built from the parser's events, because PyYAML's own constructor would read `no` as false
and `12:30` as 750, let repeated keys pass, and expand aliases without a limit.
"""

import itertools
import re
from dataclasses import dataclass
from typing import Any

from wireloom.formats.spans import TOO_DEEP, Span, SyntaxFault, pasted_slip
from wireloom.settings import Limits
from wireloom.values import Spelled

_NUMBER = re.compile(r"[-+]?((0|[1-9][0-9]{0,300})(\.[0-9]*)?|\.[0-9]+)([eE][-+]?[0-9]+)?")
_WORDS: dict[str, Any] = {
    **dict.fromkeys(("", "~", "null")),
    "true": True,
    "false": False,
    **{word: Spelled(word, True) for word in ("True", "TRUE")},
    **{word: Spelled(word, False) for word in ("False", "FALSE")},
    **{word: Spelled(word, float(word.replace(".", ""))) for word in (".inf", "-.inf", ".nan")},
}
_LINE_BREAK = re.compile("\r\n|[\n\r\x85\u2028\u2029]")
_QUOTE_IT = "Put quotes around text that has `: ` or ` #` in it, or starts with a symbol such as {."
# What each value adds to the size of expanded data, beside its text.
_VALUE_BYTES = 4


def resolve_plain(text: str) -> Any:
    """What an unquoted scalar means."""
    if text in _WORDS:
        return _WORDS[text]
    if not _NUMBER.fullmatch(text):
        return text
    number = int(text) if text.lstrip("+-").isdecimal() else float(text)
    return number if repr(number) == text else Spelled(text, number)


@dataclass(slots=True)
class _Open:
    """A collection that is being read."""

    data: Any
    span: Span | None
    anchor: str | None = None
    size_before: int = 0
    height: int = 0
    key: Any = None
    merged: Any = None


class _Builder:
    def __init__(self, text: str, limits: Limits, with_spans: bool) -> None:
        self.text, self.limits, self.size = text, limits, 0
        self.anchors: dict[str, tuple[Any, int, int]] = {}
        self.stack = [_Open([], Span(0, 0) if with_spans else None)]
        breaks = _LINE_BREAK.finditer(text) if with_spans else ()
        self.line_starts = list(itertools.chain([0], (found.end() for found in breaks)))

    def fault(self, reason: str, event: Any) -> SyntaxFault:
        return SyntaxFault(reason, event.start_mark.line + 1)

    def offset(self, mark: Any) -> int:
        if mark.line >= len(self.line_starts):
            return len(self.text)
        return int(self.line_starts[mark.line] + mark.column)

    def span(self, event: Any, style: str) -> Span | None:
        if self.stack[0].span is None:
            return None
        start, end = self.offset(event.start_mark), self.offset(event.end_mark)
        if style == "|":
            end = start + len(self.text[start:end].rstrip("\r\n"))
        return Span(start, end, style)

    def scalar(self, event: Any) -> None:
        top = self.stack[-1]
        self.size += len(event.value) + _VALUE_BYTES
        if event.tag and not event.tag.endswith((":str", ":int", ":float", ":bool", ":null")):
            raise self.fault(f"YAML tags such as {event.tag} are not read. {_QUOTE_IT}", event)
        if top.key is None and type(top.data) is dict:
            top.key = event
            if event.value in top.data:
                raise self.fault(
                    f"the key '{event.value}' is repeated. Rename or remove one.", event
                )
            return
        is_text = event.style or (event.tag and event.tag.endswith(":str"))
        value = event.value if is_text else resolve_plain(event.value)
        if event.anchor:
            self.anchors[event.anchor] = (value, len(event.value) + _VALUE_BYTES, 0)
        self.add(value, self.span(event, "|" if event.style in ("|", ">") else ""), 0, event)

    def alias(self, event: Any) -> None:
        if event.anchor not in self.anchors:
            raise self.fault(f"*{event.anchor} refers to no earlier anchor. {_QUOTE_IT}", event)
        value, size, height = self.anchors[event.anchor]
        self.size += size
        if self.size > self.limits.graph_bytes:
            reason = self.limits.exceeded("graph_bytes", "its aliases expand to too many bytes")
            raise self.fault(reason, event)
        self.check_depth(height, event)
        self.add(value, self.span(event, ""), height, event)

    def check_depth(self, height: int, event: Any) -> None:
        if len(self.stack) - 1 + height > self.limits.data_depth:
            reason = self.limits.exceeded("data_depth", TOO_DEEP)
            raise self.fault(reason, event)

    def open(self, event: Any, data: Any, styles: str) -> None:
        self.check_depth(1, event)
        span = self.span(event, styles[bool(event.flow_style)])
        self.stack.append(_Open(data, span, event.anchor, self.size))
        self.size += _VALUE_BYTES

    def close(self, event: Any) -> None:
        done = self.stack.pop()
        for other in done.merged or ():
            done.data |= {key: value for key, value in other.items() if key not in done.data}
        if done.span and done.span.style in "{[":
            done.span.end = self.offset(event.end_mark)
        if done.anchor:
            self.anchors[done.anchor] = (done.data, self.size - done.size_before, done.height + 1)
        self.add(done.data, done.span, done.height + 1, event)

    def add(self, value: Any, span: Span | None, height: int, event: Any) -> None:
        top = self.stack[-1]
        key, top.key, top.height = top.key, None, max(top.height, height)
        if type(top.data) is list:
            name = len(top.data)
            top.data.append(value)
        elif key is None:
            raise self.fault(f"a key must be plain text. {_QUOTE_IT}", event)
        elif (name := key.value) == "<<" and not key.style:
            top.merged = value if isinstance(value, list) else [value]
            if not all(isinstance(other, dict) for other in top.merged):
                raise self.fault("`<<` takes a map, or a list of maps.", key)
        else:
            top.data[name] = value
        if span and top.span:
            if key:
                span.key_start, span.key_end = map(self.offset, (key.start_mark, key.end_mark))
            top.span.children[name], top.span.end = span, span.end

    def build(self) -> _Open:
        import yaml

        actions: dict[Any, Any] = {
            yaml.ScalarEvent: self.scalar,
            yaml.AliasEvent: self.alias,
            yaml.MappingStartEvent: lambda event: self.open(event, {}, ":{"),
            yaml.SequenceStartEvent: lambda event: self.open(event, [], "-["),
            yaml.MappingEndEvent: self.close,
            yaml.SequenceEndEvent: self.close,
        }
        try:
            for event in yaml.parse(self.text, yaml.CSafeLoader):
                if action := actions.get(type(event)):
                    action(event)
                    if any(value is not None for value in self.stack[0].data[1:]):
                        raise self.fault("there are several documents here. Keep one.", event)
        except yaml.MarkedYAMLError as error:
            raise self.explain(error) from None
        except yaml.YAMLError as error:
            raise SyntaxFault(f"this is not YAML text: {str(error).splitlines()[0]}.", 0) from None
        return self.stack[0]

    def explain(self, error: Any) -> SyntaxFault:
        line = error.problem_mark.line + 1
        if "nesting depth" in error.problem:
            return SyntaxFault(self.limits.exceeded("data_depth", TOO_DEEP), line)
        typed = "".join(_LINE_BREAK.split(self.text, line)[line - 1 : line])
        before = "".join(_LINE_BREAK.split(self.text, line)[max(line - 2, 0) : line - 1])
        remedy = pasted_slip(typed) or (
            "Indent with spaces, not tabs." if "\t" in typed else f"Check the indent. {_QUOTE_IT}"
        )
        # A key that is followed by no plain space reads as text, which breaks the next line.
        if ":\u00a0" in before:
            return SyntaxFault(f"this is not valid YAML. {pasted_slip(before)}", line - 1)
        begun = error.context_mark.line + 1 if error.context_mark else line
        context = f" ({error.context}, from line {begun})" if begun != line else ""
        return SyntaxFault(f"this is not valid YAML: {error.problem}{context}. {remedy}", line)


def parse_yaml(text: str, limits: Limits) -> Any:
    """Keys are always text. A number or truth with an unusual spelling is a `Spelled`."""
    return next(iter(_Builder(text, limits, with_spans=False).build().data), None)


def yaml_spans(text: str, limits: Limits) -> Span:
    root = _Builder(text, limits, with_spans=True).build().span
    assert root
    return root.children[0]
