"""A live function as a proc's source: its own lines, after all that it uses of its module."""

import ast
import contextlib
import functools
import inspect
import linecache
import sys
import textwrap
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

from wireloom.errors import WireloomError
from wireloom.python_names import bound_names, free_names, statement_text

_FUTURE = "from __future__ import annotations"


class _Statement(NamedTuple):
    text: str
    tree: ast.stmt


@functools.lru_cache(maxsize=16)
def _top_level(text: str) -> dict[str, list[_Statement]]:
    """The statements of a module that give each name its value."""
    found: dict[str, list[_Statement]] = {}
    with contextlib.suppress(SyntaxError):
        for tree in ast.parse(text).body:
            # A block such as `if __name__ == "__main__":` must not run again in the worker.
            if not isinstance(tree, ast.If | ast.For | ast.While | ast.With):
                for name in bound_names(tree):
                    found.setdefault(name, []).append(_Statement(statement_text(text, tree), tree))
    return found


def _is_plain(value: Any) -> bool:
    if type(value) in (list, tuple, set, dict):
        return all(map(_is_plain, value.items() if type(value) is dict else value))
    if type(value) is float:
        return abs(value) < float("inf")
    return value is None or type(value) in (str, bytes, int, bool)


def _definition(value: Any) -> str:
    """The lines of a function or class, moved to the margin."""
    try:
        source = inspect.getsource(value)
    except (OSError, TypeError):
        raise WireloomError(
            f"The source of {value!r} cannot be found. Define it in a file, or pass code as text."
        ) from None
    if not source[0].isspace():
        return source.rstrip()
    tree, moved = ast.parse(f"if True:\n{source}").body[0], textwrap.dedent(source)
    assert isinstance(tree, ast.If)
    # Moving the lines would change a string that spans several of them.
    with contextlib.suppress(SyntaxError):
        if ast.dump(ast.parse(moved).body[0]) == ast.dump(tree.body[0]):
            return moved.rstrip()
    return ast.unparse(tree.body[0])


class _Collector:
    """`parts` end up in an order in which each comes after those that it uses."""

    def __init__(self, function: Any) -> None:
        self.parts: dict[str, None] = {}
        self._function, self._module = inspect.unwrap(function), function.__module__
        self._seen = {function.__name__}
        # First, because this also drops the lines that are remembered of a file that has changed.
        own, file = _definition(function), self._function.__code__.co_filename
        self._written = _top_level("".join(linecache.getlines(file, self._function.__globals__)))
        self.add(own, _scope_of(self._function))

    def add(self, text: str, scope: Mapping[str, Any]) -> None:
        for name in free_names(text):
            if name in scope and name not in self._seen and not name.startswith("__"):
                self._seen.add(name)
                value = scope[name]
                inner = inspect.unwrap(value) if callable(value) else value
                ours = inspect.isfunction(inner) and inner.__module__ == self._module
                for part in self._parts_for(name, value):
                    self.add(part, _scope_of(inner) if ours else scope)
        self.parts.setdefault(text)

    def _parts_for(self, name: str, value: Any) -> Iterator[str]:
        is_global = self._function.__globals__.get(name, self) is value
        written = self._written.get(name, []) if is_global else []
        named = getattr(value, "__name__", None)
        if written and all(isinstance(one.tree, ast.Import | ast.ImportFrom) for one in written):
            yield from (one.text for one in written)
        elif _is_plain(value):
            yield f"{name} = {value!r}"
        elif len(written) == 1:
            yield written[0].text
        elif inspect.ismodule(value):
            yield f"import {named}" + ("" if named == name else f" as {name}")
        elif named == name and getattr(value, "__module__", "") == self._module:
            yield _definition(value)
        elif named and _is_importable(value, named) and value.__module__ != self._module:
            yield f"from {value.__module__} import {named}" + f" as {name}" * (named != name)
        else:
            raise WireloomError(
                f"The proc '{self._function.__name__}' runs in a process of its own, and cannot "
                f"take '{name}' ({type(value).__name__}) along. Make it inside the function, or "
                "in one statement at the top of the file."
            )


def _is_importable(value: Any, name: str) -> bool:
    return getattr(sys.modules.get(getattr(value, "__module__", "")), name, None) is value


def _scope_of(function: Any) -> dict[str, Any]:
    scope = dict(function.__globals__)
    # A class that only an annotation names is in no closure.
    annotated = [one for one in function.__annotations__.values() if inspect.isclass(one)]
    scope |= {one.__name__: one for one in annotated if "<locals>" in one.__qualname__}
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        with contextlib.suppress(ValueError):  # not assigned yet
            scope[name] = cell.cell_contents
    return scope


def source_of(function: Callable[..., Any]) -> str:
    if not inspect.isfunction(inspect.unwrap(function)) or function.__name__ == "<lambda>":
        raise WireloomError(f"A proc is a function made with `def`, which {function!r} is not.")
    *above, own = _Collector(function).parts
    future = inspect.unwrap(function).__globals__.get("annotations")
    imports = [_FUTURE] * (type(future).__module__ == "__future__")
    imports += [part for part in above if part.startswith(("import ", "from "))]
    parts = ["\n".join(imports), *(part for part in above if part not in imports), own]
    return "\n\n\n".join(filter(None, parts)) + "\n"
