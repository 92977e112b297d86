"""Procs as ordinary functions, side by side in one module."""

import ast
import builtins
import importlib.util
import re
import sys
import warnings

from wireloom.export_python.layout import is_name
from wireloom.graph.edits import free_name
from wireloom.python_names import bound_names, free_names, statement_text

Function = ast.FunctionDef | ast.AsyncFunctionDef
_HARMLESS_CALLS = ("re.compile", "frozenset", "set", "dict", "list", "tuple", "dataclass", "field")


def _is_installed(module: str) -> bool:
    top = module.partition(".")[0]
    if top in sys.stdlib_module_names:
        return top != "__future__"
    # The working folder may be on the path now, and will not be when the script runs.
    found = importlib.util.find_spec(top)
    return bool(found and (top == "wireloom" or "-packages" in str(found.origin)))


def _is_movable(statement: ast.stmt) -> bool:
    """Whether it only makes names, and so can also run when the script starts."""
    match statement:
        case ast.Import(names):
            return all(_is_installed(one.name) for one in names)
        case ast.ImportFrom(str(module), names, 0):
            return _is_installed(module) and names[0].name != "*"
        case ast.Assign([ast.Name()], value) | ast.AnnAssign(ast.Name(), _, ast.expr() as value):
            calls = [one.func for one in ast.walk(value) if isinstance(one, ast.Call)]
            return all(ast.unparse(one) in _HARMLESS_CALLS for one in calls)
    return isinstance(statement, Function | ast.ClassDef)


class Procs:
    """`imports` and `names` are those of the whole script. A name means one thing throughout."""

    def __init__(self, reserved: set[str]) -> None:
        self.imports: dict[str, None] = {}
        self._meanings = dict.fromkeys([*dir(builtins), *reserved], "")
        self._meanings["wireloom"] = "import wireloom"
        self._placed: dict[tuple[str, str], str] = {}

    @property
    def names(self) -> set[str]:
        return set(self._meanings)

    def place(self, code: str, wanted: str, node: str) -> tuple[str, list[str]] | None:
        """The function's name and the definitions that are new, or None if the code would not
        mean the same at the top of a script."""
        if known := self._placed.get((code, wanted)):
            return known, []
        if "# /// script" in code or "\f" in code:
            return None
        with warnings.catch_warnings(action="ignore"):
            statements = ast.parse(code).body
        if not all(map(_is_movable, statements)):
            return None
        try:
            used = free_names(code)
        except SyntaxError:  # what only compiling finds, which the run will report
            return None
        if {"__file__", "globals", "eval", "exec"}.intersection(used):
            return None
        functions = [one for one in statements if isinstance(one, Function)]
        main = [one for one in functions if wanted in ("", one.name)][-1]
        name, texts = main.name, _with_comments(code, statements)
        if name in self._meanings and name not in used:
            name = free_name(node if is_name(node) else name, [*self._meanings, *used])
            header = rf"^((?:async\s+)?def\s+){main.name}\b"
            texts[main] = re.sub(header, rf"\g<1>{name}", texts[main], count=1, flags=re.M)
            main.name = name
        fresh = self._claim(texts, used)
        if fresh is None:
            return None
        self._placed[code, wanted] = name
        return name, fresh

    def _claim(self, texts: dict[ast.stmt, str], used: list[str]) -> list[str] | None:
        meanings: dict[str, str] = {}
        for statement in texts:
            for name, meaning in _meanings(statement):
                if meanings.setdefault(name, meaning) != meaning:
                    return None
        # A name that is used but not made is a built-in, or a mistake that must stay one.
        meanings = dict.fromkeys(used, "") | meanings
        if any(self._meanings.get(name, meaning) != meaning for name, meaning in meanings.items()):
            return None
        fresh = []
        for statement, text in texts.items():
            if isinstance(statement, ast.Import | ast.ImportFrom):
                self.imports[text] = None
            elif any(name not in self._meanings for name in bound_names(statement)):
                fresh.append(text)
        self._meanings |= meanings
        return fresh


def _meanings(statement: ast.stmt) -> list[tuple[str, str]]:
    if isinstance(statement, ast.Import):
        return [
            (one.asname, f"import {one.name}")
            if one.asname
            else (top := one.name.partition(".")[0], f"import {top}")
            for one in statement.names
        ]
    if isinstance(statement, ast.ImportFrom):
        return [
            (one.asname or one.name, f"{statement.module} {one.name}") for one in statement.names
        ]
    return [(name, ast.dump(statement)) for name in bound_names(statement)]


def _with_comments(code: str, statements: list[ast.stmt]) -> dict[ast.stmt, str]:
    lines, texts, start = re.split(r"\r\n?|\n", code), {}, 0
    for statement in statements:
        above = [line for line in lines[start : statement.lineno - 1] if line.startswith("#")]
        texts[statement] = "\n".join([*above, statement_text(code, statement)])
        start = statement.end_lineno or statement.lineno
    return texts
