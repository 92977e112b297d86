"""Templates: `{name}` for each name in scope, with other braces left alone."""

import json
import re
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from wireloom.graph import Ref
from wireloom_nodes.importers.draft import Draft, Given, Slot, Text, clean_name

_HOLE = re.compile(r"\{([^{}\s\"](?:[^{}\n\"]{0,98}[^{}\s\"])?)\}")
_JSON_START = re.compile(r"\s*(\[\s*)?\{\s*\"")


class Hole(NamedTuple):
    """A `quoted` one lies inside a string of a JSON body."""

    name: str
    quoted: bool


class Template(NamedTuple):
    parts: list[str | Hole]
    is_json: bool

    @property
    def names(self) -> list[str]:
        return list({part.name: None for part in self.parts if isinstance(part, Hole)})


def read_template(prompt: str, in_scope: Callable[[str], bool]) -> Template:
    is_json = bool(_JSON_START.match(prompt)) and prompt.rstrip().endswith(("}", "]"))
    parts: list[str | Hole] = []
    start, quoted = 0, False
    for match in _HOLE.finditer(prompt):
        if in_scope(name := clean_name(match[1])):
            before = prompt[start : match.start()]
            quoted ^= re.findall(r'\\.|"', before).count('"') % 2 == 1
            parts += [before, Hole(name, is_json and quoted)]
            start = match.end()
    return Template([part for part in (*parts, prompt[start:]) if part], is_json)


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def filled(draft: Draft, template: Template, values: Mapping[str, Ref | Given]) -> Text:
    pieces: list[str | Slot] = []
    escaped: dict[str, Ref] = {}
    for part in template.parts:
        if isinstance(part, str):
            pieces.append(part)
        elif isinstance(value := values[part.name], Given):
            text = as_text(value.value)
            pieces.append(json.dumps(text, ensure_ascii=False)[1:-1] if part.quoted else text)
        else:
            if part.quoted and part.name not in escaped:
                node = draft.add_spare(f"escape_{part.name}", "escape_json", {"text": value})
                escaped[part.name] = Ref(node, "text")
            pieces.append(Slot(part.name, escaped[part.name] if part.quoted else value))
    return Text(tuple(pieces))


class Filled(NamedTuple):
    """A template step, for a later step that wants to look into it."""

    template: Template
    values: Mapping[str, Ref | Given]

    def fixed(self) -> str | None:
        """Its text, if that is known without running anything."""
        if any(isinstance(self.values[name], Ref) for name in self.template.names):
            return None
        return "".join(map(str, filled(Draft(), self.template, self.values).pieces))

    def body(self) -> dict[str, Any] | None:
        """Its JSON object, in which a string with wires is a `Text` and a bare wire a `Ref`."""
        slots: list[tuple[Slot, bool]] = []
        skeleton = []
        for part in self.template.parts:
            if isinstance(part, Hole) and isinstance(value := self.values[part.name], Ref):
                mark = f"\ue000{len(slots)}\ue000"
                skeleton.append(mark if part.quoted else f'"{mark}"')
                slots.append((Slot(part.name, value), part.quoted))
            else:
                skeleton.append(Filled(Template([part], True), self.values).fixed() or "")

        def restored(data: Any) -> Any:
            if isinstance(data, list):
                return [restored(item) for item in data]
            if isinstance(data, dict):
                return {named(key): restored(item) for key, item in data.items()}
            if not isinstance(data, str) or len(parts := data.split("\ue000")) == 1:
                return data
            if not slots[int(parts[1])][1]:
                return slots[int(parts[1])][0].source
            pieces = (slots[int(one)][0] if at % 2 else one for at, one in enumerate(parts))
            return Text(tuple(piece for piece in pieces if piece))

        def named(key: str) -> str:
            """A key that was written as a placeholder by mistake still tells what it meant."""
            return re.sub("\ue000(\\d+)\ue000", lambda mark: slots[int(mark[1])][0].name, key)

        text = re.sub(r'(?<=[{,])\s*"\{(\w+)\}"(?=\s*:)', r'"\1"', "".join(skeleton))
        try:
            body = restored(json.loads(text, strict=False))
        except (ValueError, IndexError, RecursionError):
            return None
        return body if isinstance(body, dict) else None
