"""Finding what is wrong with an agent's source before it lives, in words that a model can use."""

import ast
import builtins
import re
import symtable
import textwrap
import warnings
from collections.abc import Mapping
from datetime import datetime
from typing import Any

from wireloom.errors import CodeError, NodeError, suggest
from wireloom.graph import Node
from wireloom.pack import Context
from wireloom.values import Call
from wireloom_nodes.proc.source import read_source
from wireloom_nodes.sandbox import Guest, Service, python_name, try_function
from wireloom_nodes.spawn.society import GIVEN, MEMBER

TOOLS = "tools"
_FENCED = re.compile(r"^[ \t]*(`{3,})[\w ]*\n(.*?)(?:^[ \t]*\1[ \t]*$|\Z)", re.M | re.S)
_REHEARSALS = 8
_REHEARSED_CALLS = 100
_STAND_IN = "An answer."


def _parses(code: str) -> bool:
    try:
        ast.parse(code)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return False
    return True


def unfenced(reply: str) -> str:
    """The source in a model's reply: all of it, else its longest fenced block."""
    code = reply.replace("\r\n", "\n")
    with warnings.catch_warnings(action="ignore"):
        if not _parses(code):
            code = max((match[2] for match in _FENCED.finditer(code)), key=len, default=code)
            code = textwrap.dedent(code)
    return code.strip("\n") + "\n"


def _check_names(code: str, given: list[str]) -> None:
    top = symtable.symtable(code, "agent", "exec")
    tables, used, defined = [top], set[str](), set[str]()
    while tables:
        table = tables.pop()
        tables += table.get_children()
        for symbol in table.get_symbols():
            if table is top or symbol.is_global():
                binds = symbol.is_assigned() or symbol.is_imported() or symbol.is_namespace()
                (defined if binds else used).add(symbol.get_name())
    unknown = used - defined - {*given, *dir(builtins)}
    module = ast.parse(code)
    # The sandbox does not evaluate annotations.
    hints = [
        getattr(one, key, None) for one in ast.walk(module) for key in ("annotation", "returns")
    ]
    in_hints = {part for hint in hints if hint for part in ast.walk(hint)}
    for one in ast.walk(module):
        if isinstance(one, ast.Name) and one.id in unknown and one not in in_hints:
            hint = suggest(one.id, [*given, *defined], closeness=0.8)
            raise CodeError(
                f"'{one.id}' is not defined.{hint} Define or import it, or use what is "
                f"given: {', '.join(given)}.",
                one.lineno,
            )


def read_agent(code: str, function: str, tools: list[Call]) -> str:
    """The name of the parameter that takes a message."""
    wanted = f"Write `def {function}(prompt: str) -> str:` at the top level."
    try:
        inputs = read_source(Node("", keys={"code": code, "function": function})).signature.inputs
        with warnings.catch_warnings(action="ignore"):
            compile(code, "agent", "exec", dont_inherit=True)
            _check_names(code, [*(python_name(tool.name) for tool in tools), *GIVEN])
    except SyntaxError as error:
        raise NodeError(f"line {error.lineno} of the code: {error.msg}.") from None
    except CodeError as error:
        if str(error).startswith("there is no function"):
            raise NodeError(f"the code has no function '{function}'. {wanted}") from None
        raise NodeError(f"line {error.line} of the code: {error}") from None
    if not inputs:
        raise NodeError(f"'{function}' takes no message. {wanted}")
    if taken := inputs.keys() & {TOOLS, MEMBER}:
        raise NodeError(f"'{function}' cannot have a parameter '{min(taken)}'. Rename it.")
    return next(iter(inputs))


async def rehearse(run: Context, guest: Guest, inputs: Mapping[str, Any] | None) -> None:
    """Run it with stand-ins for tools and peers, by several chances, with and without company."""
    calls = 0

    async def answer(*_: object) -> str:
        nonlocal calls
        if (calls := calls + 1) > _REHEARSED_CALLS:
            raise NodeError("it keeps calling its tools")
        return _STAND_IN

    async def tool(call: Call, arguments: Mapping[str, Any]) -> dict[str, Any]:
        for name in arguments.keys() - {*call.inputs, *call.spoken}:
            raise NodeError(
                f"{call.name}({', '.join(call.inputs or call.spoken)}) takes no '{name}'"
            )
        return dict.fromkeys(call.outputs, await answer())

    # An import within a function must fail now too, not when chance first leads there.
    imports = [
        ast.unparse(one)
        for function in ast.parse(guest.code).body
        if isinstance(function, ast.FunctionDef | ast.AsyncFunctionDef)
        and not any(isinstance(one, ast.Try) for one in ast.walk(function))
        for one in ast.walk(function)
        if isinstance(one, ast.Import | ast.ImportFrom)
    ]
    if imports:
        await try_function(run, Guest("\n".join(imports), ""), None, tool, {}, 0, datetime.now())
    for seed in range(1 if inputs is None else _REHEARSALS):
        calls = 0

        async def peers(alone: bool = seed % 4 == 3) -> list[str]:
            return [] if alone else ["a peer"]

        services: dict[str, Service] = {"peers": peers, "send": answer}
        result = await try_function(run, guest, inputs, tool, services, seed, datetime.now())
        if inputs is not None and result in (None, ""):
            raise NodeError(
                f"'{guest.function}' returned nothing. Return its answer on every path."
            )
