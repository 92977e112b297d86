"""References: `NODE.PORT`, and the path that may go on into the value."""

from typing import Any, NamedTuple, Self

from wireloom.errors import WireloomError, suggest
from wireloom.values import SKIPPED, File, Image, Table, describe, gather


class Ref(NamedTuple):
    """`node` is `inputs` for a graph's input. A malformed reference has an empty `port`."""

    node: str
    port: str
    path: tuple[str, ...] = ()

    @classmethod
    def parse(cls, text: str) -> Self:
        node, *rest = text.strip().split(".")
        return cls(node, rest[0], tuple(rest[1:])) if rest else cls(node, "")

    def __str__(self) -> str:
        return ".".join((self.node, self.port, *self.path)) if self.port else self.node

    def follow(self, value: Any) -> Any:
        """Walk the path into the port's value."""
        try:
            for key in self.path:
                value = _field(value, key)
        except WireloomError as error:
            raise WireloomError(f"cannot follow {self}: {error}") from None
        return value


Source = Ref | list[Ref]
"""What is wired to one port: one reference, or several that make a list."""


def refs_of(source: Source) -> list[Ref]:
    return source if isinstance(source, list) else [source]


def _field(value: Any, key: str) -> Any:
    if value is SKIPPED:
        return value
    if isinstance(value, Table):
        if key in value.columns:
            index = value.columns.index(key)
            return [row[index] for row in value.rows]
        value = value.records()
    if isinstance(value, list):
        if not key.removeprefix("-").isdecimal():
            return gather([None if item is None else _field(item, key) for item in value])
        if len(key) < 20 and -len(value) <= int(key) < len(value):
            return value[int(key)]
        raise WireloomError(f"{describe(value)} has no item {key}; the first is 0.")
    fields = value if isinstance(value, dict) else _attributes(value)
    if key in fields:
        return fields[key]
    raise WireloomError(f"{describe(value)} has no field '{key}'.{suggest(key, fields, 'It has')}")


def _attributes(value: Any) -> dict[str, Any]:
    if isinstance(value, File):
        path = value.path
        return {"name": path.name, "stem": path.stem, "suffix": path.suffix, "path": str(path)}
    if isinstance(value, Image):
        return dict(zip(("width", "height"), value.size, strict=True))
    return {}
