"""Which names a piece of Python source makes, and which it needs from around it."""

import ast
import functools
import re
import symtable
import warnings
from collections.abc import Iterator


def _tables(table: symtable.SymbolTable) -> Iterator[symtable.SymbolTable]:
    yield table
    for child in table.get_children():
        yield from _tables(child)


def _read(source: str) -> symtable.SymbolTable:
    with warnings.catch_warnings(action="ignore"):
        return symtable.symtable(source, "<proc>", "exec")


def bound_names(statement: ast.stmt) -> list[str]:
    symbols = _read(ast.unparse(statement)).get_symbols()
    return [one.get_name() for one in symbols if one.is_assigned() or one.is_imported()]


def free_names(source: str) -> list[str]:
    """The global names that it reads, at any depth, also in quoted annotations."""
    names = [
        one.get_name()
        for table in _tables(_read(source))
        for one in table.get_symbols()
        if one.is_global() and (one.is_referenced() or one.is_declared_global())
    ]
    for tree in ast.walk(ast.parse(source)):
        annotation = getattr(tree, "annotation", None) or getattr(tree, "returns", None)
        if annotation:
            spelled = ast.unparse(annotation)
            names += re.findall(r"(?<![.\w])\w+", spelled) * ("Literal" not in spelled)
    return list(dict.fromkeys(names))


@functools.lru_cache(maxsize=1)
def _lines(source: str) -> list[str]:
    return re.split(r"\r\n?|\n", source)


def statement_text(source: str, statement: ast.stmt) -> str:
    """As it was typed, with its decorators and comments."""
    lines = _lines(source)
    first = min(one.lineno for one in [statement, *getattr(statement, "decorator_list", ())])
    last = statement.end_lineno or first
    rest = lines[last - 1].encode()[statement.end_col_offset :]
    if statement.col_offset or rest.lstrip().startswith(b";"):
        return ast.unparse(statement)
    return "\n".join(lines[first - 1 : last])
