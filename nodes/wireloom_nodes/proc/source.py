"""What a proc's source declares, read without running any of it."""

import ast
import functools
import re
import warnings
from typing import Any, NamedTuple

from wireloom import values
from wireloom.errors import CodeError, suggest
from wireloom.graph import Node
from wireloom.signature import Hint, Port, Signature, read_docstring
from wireloom.values import Type

Function = ast.FunctionDef | ast.AsyncFunctionDef

# The worker turns each of these wire types into the annotated class, and back.
_TYPES = {
    **dict.fromkeys(("str", "date", "datetime", "time", "Decimal", "UUID"), values.TEXT),
    **dict.fromkeys(("dict", "Dict", "Mapping"), values.JSON),
    **dict.fromkeys(("bytes", "bytearray"), values.BYTES),
    **dict.fromkeys(("Path", "File"), values.FILE),
    **dict.fromkeys(("DataFrame", "Table"), values.TABLE),
    "int": values.INT,
    "float": values.FLOAT,
    "bool": values.BOOL,
    "Image": values.IMAGE,
    **dict.fromkeys(("Call", "Callable"), values.CALL),
}
_SEQUENCES = frozenset(
    ("list", "List", "Sequence", "Iterable", "Iterator", "set", "Set", "frozenset", "Collection")
)
_RECORD_MARKS = frozenset(("dataclass", "BaseModel", "TypedDict", "NamedTuple"))
_METADATA = re.compile(r"^# /// script[ \t]*\n((?:#(?: .*)?\n)*?)# ///[ \t]*$", re.M)


class Source(NamedTuple):
    """`metadata` is the inline script metadata (PEP 723) as TOML, or empty."""

    code: str
    function: str
    signature: Signature
    metadata: str


def read_source(node: Node) -> Source:
    return _read(node.keys["code"], str(node.keys.get("function") or ""))


def read_ports(node: Node) -> Signature:
    return read_source(node).signature


@functools.lru_cache(maxsize=32768)
def _read(code: str, wanted: str) -> Source:
    try:
        # A stray backslash makes the parser warn. The filters are too slow to swap every time.
        if "\\" in code:
            with warnings.catch_warnings(action="ignore"):
                module = ast.parse(code)
        else:
            module = ast.parse(code)
    except SyntaxError as error:
        shown = f": {error.text.strip()}" if error.text and error.text.strip() else "."
        raise CodeError(f"{error.msg}{shown}", error.lineno or 1) from None
    except (ValueError, RecursionError, MemoryError) as error:
        raise CodeError(f"this cannot be read as Python: {error}.") from None
    functions = {one.name: one for one in module.body if isinstance(one, Function)}
    if not functions:
        raise CodeError("there is no function. Write one, as in `def shout(text: str) -> str:`.")
    if wanted and wanted not in functions:
        raise CodeError(f"there is no function '{wanted}'.{suggest(wanted, functions, 'It has')}")
    function = functions[wanted] if wanted else max(functions.values(), key=lambda one: one.lineno)
    return Source(code, function.name, _Annotations(module).signature(function), _metadata(code))


def _metadata(code: str) -> str:
    if "# /// script" not in code:
        return ""
    import tomllib

    from packaging.requirements import Requirement
    from packaging.specifiers import SpecifierSet

    line = code.count("\n", 0, code.index("# /// script")) + 1
    block = _METADATA.search(code.replace("\r\n", "\n"))
    if block is None:
        raise CodeError("the script metadata must be comment lines that end with `# ///`.", line)
    text = "".join(f"{comment[2:]}\n" for comment in block[1].splitlines())
    try:
        data = tomllib.loads(text)
        if not isinstance(data.get("dependencies", []), list):
            raise ValueError("dependencies must be a list")
        for requirement in data.get("dependencies", []):
            Requirement(requirement)
        SpecifierSet(data.get("requires-python", ""))
    except (ValueError, TypeError) as error:
        reason = str(error).splitlines()[0]
        raise CodeError(f"the script metadata is not valid: {reason}.", line) from None
    return text


def _name(expression: ast.expr) -> str:
    match expression:
        case ast.Name(name) | ast.Attribute(attr=name):
            return name
        case ast.Call(inner) | ast.Subscript(inner):
            return _name(inner)
    return ""


def _literal(expression: ast.expr) -> Any:
    """The value if it is plain data, else None."""
    try:
        value = ast.literal_eval(expression)
    except (ValueError, TypeError):
        return None
    return value if isinstance(value, str | int | float | list | dict) else None


class _Annotations:
    def __init__(self, module: ast.Module) -> None:
        self.types = _TYPES
        for statement in module.body:
            if isinstance(statement, ast.ClassDef):
                marks = map(_name, [*statement.bases, *statement.decorator_list])
                kind = values.JSON if _RECORD_MARKS.intersection(marks) else values.ANY
                self.types = {**self.types, statement.name: kind}

    def signature(self, function: Function) -> Signature:
        docstring = ast.get_docstring(function)
        text, sections = read_docstring(docstring) if docstring else ("", {"Args": {}})
        arguments, inputs = function.args, {}
        positional = [*arguments.posonlyargs, *arguments.args]
        missing = [None] * (len(positional) - len(arguments.defaults))
        defaults = [*missing, *arguments.defaults, *arguments.kw_defaults]
        for parameter, default in zip([*positional, *arguments.kwonlyargs], defaults, strict=True):
            kind, choices = self.read(parameter.annotation)
            inputs[parameter.arg] = Port(
                parameter.arg,
                kind,
                sections["Args"].get(parameter.arg, ""),
                required=default is None,
                default=default and _literal(default),
                choices=choices,
                hint=_TEXT_HINT if kind == values.TEXT else _NO_HINT,
            )
        return Signature(inputs, {"result": Port("result", self.read(function.returns)[0])}, text)

    def read(self, annotation: ast.expr | None) -> tuple[Type, tuple[Any, ...]]:
        """The type, and the choices of a `Literal`. What is not recognised is `any`."""
        match annotation:
            case None:
                return values.ANY, ()
            case ast.Constant(str(quoted)):
                try:
                    return self.read(ast.parse(quoted, mode="eval").body)
                except SyntaxError:
                    return values.ANY, ()
            case ast.BinOp(one, ast.BitOr(), ast.Constant(None)) | ast.BinOp(
                ast.Constant(None), ast.BitOr(), one
            ):
                return self.read(one)
            case ast.Subscript(_, inside):
                first = inside.elts[0] if isinstance(inside, ast.Tuple) and inside.elts else inside
                if _name(annotation) in ("Optional", "Annotated"):
                    return self.read(first)
                if _name(annotation) in _SEQUENCES:
                    return values.list_of(self.read(first)[0]), ()
                if _name(annotation) == "Literal":
                    return _choices(inside.elts if isinstance(inside, ast.Tuple) else [inside])
        if _name(annotation) in _SEQUENCES:
            return values.list_of(values.ANY), ()
        return self.types.get(_name(annotation), values.ANY), ()


_TEXT_HINT, _NO_HINT = Hint(multiline=True), Hint()


def _choices(expressions: list[ast.expr]) -> tuple[Type, tuple[Any, ...]]:
    choices = tuple(map(_literal, expressions))
    kinds = {_TYPES.get(type(choice).__name__, values.ANY) for choice in choices}
    return (kinds.pop(), choices) if len(kinds) == 1 else (values.ANY, ())
