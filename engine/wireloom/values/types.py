"""The types of ports, and which can be wired to which."""

from typing import NamedTuple

from wireloom.errors import WireloomError, suggest


class Type(NamedTuple):
    name: str
    item: "Type | None" = None

    def __str__(self) -> str:
        return f"list of {self.item}" if self.item else self.name


TEXT, INT, FLOAT, BOOL = Type("text"), Type("int"), Type("float"), Type("bool")
JSON, BYTES, FILE, IMAGE = Type("json"), Type("bytes"), Type("file"), Type("image")
TABLE, MESSAGES, CALL, ANY = Type("table"), Type("messages"), Type("call"), Type("any")
TYPES = {
    kind.name: kind
    for kind in (TEXT, INT, FLOAT, BOOL, JSON, BYTES, FILE, IMAGE, TABLE, MESSAGES, CALL, ANY)
}

# Besides itself and `any`, what each type takes. Some of these can still fail on a given value.
_TAKES = {
    INT: {FLOAT, TEXT, JSON},
    FLOAT: {INT, TEXT, JSON},
    BOOL: {JSON},
    JSON: {TEXT, INT, FLOAT, BOOL, TABLE, MESSAGES},
    BYTES: {TEXT, FILE, IMAGE},
    FILE: {TEXT, JSON},
    IMAGE: {FILE, BYTES},
    TABLE: {JSON, MESSAGES},
    MESSAGES: {JSON, TEXT, TABLE},
    CALL: set(),
}


def list_of(item: Type) -> Type:
    return Type("list", item)


def item_type(kind: Type) -> Type | None:
    """The type of the items, or None if a value of this type is never a list."""
    if kind in (TABLE, MESSAGES, JSON):
        return JSON
    return ANY if kind == ANY else kind.item


def is_call(kind: Type) -> bool:
    """Whether it is a call, or lists of them."""
    return is_call(kind.item) if kind.item else kind == CALL


def parse_type(spelling: object) -> Type:
    words = str(spelling).lower().split()
    depth = 0
    while words[:2] == ["list", "of"] and depth < 8:
        words, depth = words[2:], depth + 1
    kind = list_of(ANY) if words == ["list"] else TYPES.get(" ".join(words))
    if kind is None:
        hint = suggest(" ".join(words), [*TYPES, "list of T"], "The types are")
        raise WireloomError(f"'{spelling}' is not a type.{hint}")
    for _ in range(depth):
        kind = list_of(kind)
    return kind


def fits(source: Type, target: Type) -> bool:
    """Whether some value of `source` could be taken by a port of `target`."""
    if source in (target, ANY) or target == ANY:
        return True
    if target == TEXT:
        return not is_call(source)
    if target.item == CALL and is_call(source):
        return True
    if target.item:
        if source.item:
            return fits(source.item, target.item)
        return fits(item_type(source) or source, target.item) or fits(source, target.item)
    if source.item:
        if target == JSON:
            return fits(source.item, JSON)
        return target in (TABLE, MESSAGES) and source.item in (JSON, ANY)
    return source in _TAKES[target]
