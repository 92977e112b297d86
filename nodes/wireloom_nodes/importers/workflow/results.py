"""What a proc's function returns, as far as its source tells."""

import ast
import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from wireloom_nodes.importers.python import Function

Key = int | str
"""A key of a dict result: a place in the step's `output`, or a fixed name."""

_NEVER_DICTS = (
    "str", "int", "float", "bool", "len", "list", "sorted", "sum", "round", "bytes", "join", "read",
    "strip", "upper", "lower", "title", "format", "replace", "split", "encode", "decode", "dumps",
    "b64encode", "b64decode", "hexdigest", "sub", "findall",
)  # fmt: skip
_MOST_HOPS = 3


class Shape(NamedTuple):
    """A `plain` result sets the step's first output, and a `keyed` one a variable for each of
    `keys`. An `open` one may do either. If `paired`, a status comes with it."""

    kind: Literal["plain", "keyed", "open"]
    keys: tuple[Key, ...]
    paired: bool


def _own_nodes(function: Function) -> Iterator[ast.AST]:
    pending: list[ast.AST] = list(reversed(function.body))
    while pending:
        yield (node := pending.pop())
        if not isinstance(node, Function | ast.Lambda | ast.ClassDef):
            pending += reversed(list(ast.iter_child_nodes(node)))


def _assignments(function: Function) -> dict[str, list[ast.expr | None]]:
    """What each name is set to. None stands for a value, or a change, that cannot be followed."""
    values: dict[str, list[ast.expr | None]] = {}
    plain: set[ast.AST] = set()
    for node in (*ast.walk(function.args), *_own_nodes(function)):
        match node:
            case ast.Assign([ast.Name(name) as target], value):
                values.setdefault(name, []).append(value)
                plain.add(target)
            case ast.AugAssign(ast.Name() as target, ast.Add()):
                plain.add(target)
            case (
                ast.arg(name)
                | ast.Name(name, ast.Store())
                | ast.Subscript(ast.Name(name), _, ast.Store())
                | ast.Attribute(ast.Name(name), "update" | "setdefault" | "pop")
            ) if node not in plain:
                values.setdefault(name, []).append(None)
    return values


def _key(key: ast.expr | None) -> Key | None:
    match key:
        case ast.Constant(str(name)):
            return name
        case ast.Subscript(ast.Name("output"), ast.Constant(int(place))) if place < 100:
            return int(place)
    return None


def _kinds(
    value: ast.expr | None, known: dict[str, list[ast.expr | None]], hops: int
) -> Iterator[str | list[Key]]:
    match value:
        case ast.Name(name) if name in known and hops and len(known[name]) < 10:
            for one in known[name]:
                yield from _kinds(one, known, hops - 1)
        case ast.Dict(keys):
            named = [key for key in map(_key, keys) if key is not None]
            yield named
            if len(named) < len(keys):
                yield "open"
        case ast.Call(ast.Name(name) | ast.Attribute(attr=name)) if name in _NEVER_DICTS:
            yield "plain"
        case ast.Constant() | ast.JoinedStr() | ast.List() | ast.ListComp() | ast.Compare():
            yield "plain"
        case ast.BinOp(op=op) | ast.UnaryOp(op) if not isinstance(op, ast.BitOr):
            yield "plain"
        case _:
            yield "open"


def _fails(status: ast.expr) -> bool:
    match status:
        case ast.Dict([ast.Constant("status")], [ast.Dict(keys, values)]):
            return any(
                _key(key) == "value" and getattr(value, "value", 0) == 1
                for key, value in zip(keys, values, strict=True)
            )
    return False


def shape_of(function: Function, source: str, takes_output: bool) -> Shape:
    returned = [one.value for one in _own_nodes(function) if isinstance(one, ast.Return)]
    pairs = [one.elts for one in returned if isinstance(one, ast.Tuple) and len(one.elts) == 2]
    paired = takes_output or bool(pairs and re.search(r"""["']status["']\s*:\s*\{""", source))
    results = returned
    if paired:
        results = [result for result, status in pairs if not _fails(status)]
        results += [None] * (len(pairs) < len(returned))
    known = _assignments(function)
    kinds = [kind for result in results for kind in _kinds(result, known, _MOST_HOPS)]
    keys = tuple({key: None for kind in kinds if isinstance(kind, list) for key in kind})
    if all(kind == "plain" for kind in kinds):
        return Shape("plain", (), paired)
    keyed = paired and keys and all(isinstance(kind, list) for kind in kinds)
    return Shape("keyed" if keyed else "open", keys, paired)
