"""Another program's Python as a proc's source. It is read, and never run."""

import ast
import builtins
import re
import symtable
import sys
import textwrap
import warnings
from collections.abc import Iterator, Mapping

from wireloom.errors import CodeError
from wireloom_nodes.importers.keys import VARIABLE

Function = ast.FunctionDef | ast.AsyncFunctionDef

_FROM = {
    "typing": "Annotated Any Callable Dict Iterable List Literal Optional Sequence Set Tuple Union",
    "pathlib": "Path",
    "html.parser": "HTMLParser",
    "contextlib": "contextmanager",
    "bs4": "BeautifulSoup",
    "json_repair": "repair_json",
    "groq": "Groq",
    "sentence_transformers": "SentenceTransformer",
}
_WHOLE = ("requests", "httpx", "openai", "faiss", "json_repair", "lxml", "yaml")
_USUAL_IMPORTS = {
    **{name: f"from {module} import {name}" for module in _FROM for name in _FROM[module].split()},
    **{module: f"import {module}" for module in (*sys.stdlib_module_names, *_WHOLE)},
    "urllib": "import urllib.parse",
    "ET": "import xml.etree.ElementTree as ET",
    "np": "import numpy as np",
    "pd": "import pandas as pd",
}
# A module's name is not its package's, and installing a guess would run a stranger's code.
_INSTALLED = {"requests": "requests", "httpx": "httpx", "PIL": "pillow", "yaml": "PyYAML"}
_PACKAGES = {
    **_INSTALLED,
    **{name: name for name in ("aiohttp", "groq", "html2text", "lxml", "matplotlib", "numpy")},
    **{name: name for name in ("openai", "pandas", "pydantic", "scipy", "yfinance")},
    "bs4": "beautifulsoup4",
    "dotenv": "python-dotenv",
    "faiss": "faiss-cpu",
    "json_repair": "json-repair",
    "sentence_transformers": "sentence-transformers",
    "typing_extensions": "typing-extensions",
}


def parse(source: str) -> ast.Module:
    try:
        with warnings.catch_warnings(action="ignore"):
            symtable.symtable(source, "source", "exec")
            return ast.parse(source)
    except SyntaxError as error:
        raise CodeError(f"its code is not Python: {error.msg}, on line {error.lineno}") from None
    except (ValueError, RecursionError, MemoryError):
        raise CodeError("its code cannot be read as Python") from None


def functions_in(module: ast.Module) -> dict[str, Function]:
    return {one.name: one for one in module.body if isinstance(one, Function)}


def tidy(source: str) -> str:
    """With spaces for tabs, and no key. Raises CodeError if it is not Python."""
    source = textwrap.dedent(re.sub(r"\r\n?", "\n", source)).strip("\n")
    lines = [line.rstrip() for line in source.split("\n")]
    neat = "\n".join(re.sub(r"^\t+", lambda tabs: "    " * len(tabs[0]), line) for line in lines)
    meaning = _meaning(source)
    try:
        source = neat if _meaning(neat) == meaning else source
    except CodeError:
        return _with_variables(source)
    return _with_variables(source)


def _meaning(source: str) -> list[object]:
    return [getattr(one, "value", 0) if type(one) is ast.Constant else type(one)
            for one in ast.walk(parse(source))]  # fmt: skip


def _texts(module: ast.Module) -> Iterator[ast.expr]:
    """The outermost string expressions, other than docstrings."""
    pending: list[ast.AST] = [module]
    while pending:
        node = pending.pop()
        if isinstance(node, ast.JoinedStr | ast.Constant):
            yield node
        elif not (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)):
            pending += ast.iter_child_nodes(node)


def _with_variables(source: str) -> str:
    """Texts that held a key take it from the environment."""
    if not VARIABLE.search(source):
        return source
    data, starts = source.encode(), [0]
    for line in data.split(b"\n"):
        starts.append(starts[-1] + len(line) + 1)
    for text in sorted(_texts(parse(source)), key=lambda one: (-one.lineno, -one.col_offset)):
        start = starts[text.lineno - 1] + text.col_offset
        end = starts[(text.end_lineno or 1) - 1] + (text.end_col_offset or 0)
        typed = data[start:end].decode()
        for mark in {match[0]: match for match in VARIABLE.finditer(typed)}.values():
            value = f'os.environ["{mark[1]}"]'
            typed = value if typed[1:-1] == mark[0] else f'{typed}.replace("{mark[0]}", {value})'
        data = data[:start] + typed.encode() + data[end:]
    return data.decode()


def missing_names(source: str) -> list[str]:
    """The global names that the source uses and never sets."""
    with warnings.catch_warnings(action="ignore"):
        top = symtable.symtable(source, "source", "exec")
    used, known, tables = set(), {*dir(builtins), "__file__"}, [top]
    for table in tables:
        tables += table.get_children()
        for symbol in table.get_symbols():
            if table is top or (symbol.is_global() and not symbol.is_parameter()):
                if symbol.is_assigned() or symbol.is_imported():
                    known.add(symbol.get_name())
                elif symbol.is_referenced():
                    used.add(symbol.get_name())
    return sorted(used - known)


def imports_in(module: ast.Module) -> dict[str, str]:
    """For each name that the module imports, a statement that imports just that."""
    found = {}
    for statement in module.body:
        if isinstance(statement, ast.Import | ast.ImportFrom):
            origin = f"from {statement.module} " if isinstance(statement, ast.ImportFrom) else ""
            for alias in statement.names:
                name = alias.asname or alias.name.partition(".")[0]
                found[name] = f"{origin}import {ast.unparse(alias)}"
    return found


def _modules(source: str) -> list[str]:
    names: list[str] = []
    for node in ast.walk(parse(source)):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom) and node.module:
            names.append(node.module)
    return sorted({name.partition(".")[0] for name in names} - sys.stdlib_module_names)


def _header(statements: list[str]) -> str:
    plain = sorted({line for line in statements if line.startswith("import ")})
    origins: dict[str, set[str]] = {}
    for line in sorted(set(statements) - set(plain)):
        origin, _, name = line.partition(" import ")
        origins.setdefault(origin, set()).add(name)
    grouped = [f"{origin} import {', '.join(sorted(names))}" for origin, names in origins.items()]
    return "\n".join(plain + grouped)


def complete(parts: list[str], imports: Mapping[str, str]) -> tuple[str, list[str]]:
    """One source with the imports and packages that its parts rely on, and notes on what it lacks.

    `imports` has statements by the name that they give, and comes before the usual ones.
    """
    future = re.compile(r"^from __future__ import [\w, ]+$\n*", re.M)
    first = sorted({line.strip() for part in parts for line in future.findall(part)})
    body = "\n\n\n".join(future.sub("", part) for part in parts)
    parse(body)
    found = {name: imports.get(name) or _USUAL_IMPORTS.get(name) for name in missing_names(body)}
    header = "\n".join(filter(None, [*first, _header([line for line in found.values() if line])]))
    gap = "\n" if body.startswith(("import ", "from ")) else "\n\n\n"
    code = f"{header}{gap if header else ''}{body}\n"
    modules, notes = _modules(code), []
    if (unset := [name for name, line in found.items() if not line]) and "import *" not in code:
        notes.append(f"its code uses {', '.join(unset)}, which nothing in the file defines.")
    if unknown := [module for module in modules if module not in _PACKAGES]:
        notes.append(
            f"its code imports {', '.join(unknown)}. Name the package for that in its script "
            "metadata, or put the module beside the graph."
        )
    if "# /// script" not in code and set(modules) & (_PACKAGES.keys() - _INSTALLED.keys()):
        packages = ", ".join(f'"{_PACKAGES[name]}"' for name in modules if name in _PACKAGES)
        code = f"# /// script\n# dependencies = [{packages}]\n# ///\n{code}"
    return code, notes
