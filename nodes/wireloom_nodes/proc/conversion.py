"""Everyday Python values to and from what wires carry. It runs in the worker.

Libraries are recognised by name, so that none is imported unless the proc itself did that.
"""

import collections.abc
import dataclasses
import datetime
import enum
import types
import typing
from pathlib import Path, PurePath
from typing import Any

from wireloom.errors import CallFailed, WireloomError
from wireloom.values import Call, File, Image, Table, describe

_PLAIN = frozenset((str, int, float, bool, type(None), bytes))
_COLLECTIONS = (list, set, frozenset, tuple)
_SEQUENCES = (
    *(list, tuple, range, collections.deque),
    *(collections.abc.Iterator, collections.abc.KeysView, collections.abc.ValuesView),
)


def explain(error: BaseException) -> str:
    if isinstance(error, RecursionError):
        return "it contains itself, or is nested too deeply."
    if isinstance(error, ModuleNotFoundError):
        return "a picture needs Pillow. Add pillow to the dependencies in its script metadata."
    return " ".join(str(error).split())


def _is(kind: type, library: str, name: str) -> bool:
    return any(
        base.__name__ == name and base.__module__.partition(".")[0] == library
        for base in kind.__mro__
    )


class Callee:
    """A node that was handed to the proc. Calling it gives its first output."""

    request: typing.ClassVar[collections.abc.Callable[[Call, dict[str, Any]], tuple[bool, Any]]]

    def __init__(self, call: Call) -> None:
        self.call, self.name, self.help, self.inputs = call, call.name, call.help, call.inputs
        self.__name__, self.__doc__ = call.name, call.help

    def outputs(self, /, *values: Any, **named: Any) -> dict[str, Any]:
        """Call it, and give all its outputs by name."""
        names = [*(self.inputs or self.call.spoken)]
        if len(values) > len(names) or not named.keys().isdisjoint(names[: len(values)]):
            raise TypeError(f"too many arguments for {self.name}({', '.join(names)})")
        arguments = to_wire(dict(zip(names, values, strict=False)) | named)
        succeeded, value = Callee.request(self.call, arguments)
        if not succeeded:
            raise CallFailed(self.name, value)
        return dict(_natural(value))

    def __call__(self, /, *values: Any, **named: Any) -> Any:
        return self.outputs(*values, **named).get(next(iter(self.call.outputs), ""))

    def __repr__(self) -> str:
        return repr(self.call)


def _natural(value: Any) -> Any:
    """What a parameter with no telling annotation gets."""
    match value:
        case list():
            return [item if type(item) in _PLAIN else _natural(item) for item in value]
        case dict():
            return {key: _natural(item) for key, item in value.items()}
        case Table():
            return _natural(value.records())
        case Image():
            return value.to_pil()
        case File():
            return value.path
        case Call():
            return Callee(value)
    return value


def to_python(value: Any, hint: Any) -> Any:
    if value is None or (type(value) is hint and hint in _PLAIN):
        return value
    origin, arguments = typing.get_origin(hint), typing.get_args(hint)
    if origin in (typing.Union, types.UnionType):
        options = [option for option in arguments if option is not type(None)]
        return to_python(value, options[0] if len(options) == 1 else Any)
    kind = origin or hint
    if not isinstance(kind, type) or kind is Any:
        return _natural(value)
    if (
        isinstance(value, list)
        and (kind in _COLLECTIONS or issubclass(list, kind))
        and kind is not object
    ):
        one_each = kind is tuple and arguments and arguments[-1] is not ...
        hints = arguments if one_each else [arguments[0] if arguments else Any] * len(value)
        items = [to_python(item, inner) for item, inner in zip(value, hints, strict=True)]
        return kind(items) if kind in _COLLECTIONS else items
    if isinstance(value, dict) and arguments and issubclass(kind, collections.abc.Mapping):
        return {to_python(k, arguments[0]): to_python(v, arguments[-1]) for k, v in value.items()}
    return _to_class(value, kind)


def _to_class(value: Any, kind: Any) -> Any:
    if kind in (Image, File, Table):
        return value
    if _is(kind, "pydantic", "BaseModel"):
        return (
            kind.model_validate_json(value)
            if isinstance(value, str)
            else kind.model_validate(_natural(value))
        )
    if dataclasses.is_dataclass(kind) or (issubclass(kind, tuple) and hasattr(kind, "_fields")):
        return _to_record(value, kind)
    if _is(kind, "pandas", "DataFrame") or _is(kind, "polars", "DataFrame"):
        if isinstance(value, Table) and not value.rows:
            return kind({column: [] for column in value.columns})
        return kind(_natural(value))
    if _is(kind, "numpy", "ndarray"):
        import numpy

        return numpy.array(_natural(value))
    if issubclass(kind, datetime.date | datetime.time):
        return kind.fromisoformat(str(value).strip())
    if _is(kind, "decimal", "Decimal") or _is(kind, "uuid", "UUID"):
        try:
            return kind(str(value))
        except (ArithmeticError, ValueError):
            raise WireloomError(f"{describe(value)} is not a {kind.__name__}.") from None
    if issubclass(kind, PurePath | enum.Enum | bytearray) or _is(kind, "pandas", "Series"):
        return kind(value)
    if kind in (int, float) and isinstance(value, str):
        return kind(value)
    return _natural(value)


def _to_record(value: Any, kind: Any) -> Any:
    if not isinstance(value, dict):
        raise WireloomError(f"a {kind.__name__} is made from an object, not {describe(value)}.")
    hints = typing.get_type_hints(kind)
    names = (
        [one.name for one in dataclasses.fields(kind) if one.init]
        if dataclasses.is_dataclass(kind)
        else kind._fields
    )
    return kind(
        **{name: to_python(value[name], hints.get(name, Any)) for name in names if name in value}
    )


def to_wire(value: Any) -> Any:
    kind = type(value)
    if kind in _PLAIN or kind in (Image, File):
        return value
    if isinstance(value, enum.Enum):
        return to_wire(value.value)
    if isinstance(value, tuple) and hasattr(value, "_asdict"):
        value = value._asdict()
    if isinstance(value, _SEQUENCES) and not hasattr(value, "read"):
        return [item if type(item) in _PLAIN else to_wire(item) for item in value]
    match value:
        case collections.abc.Mapping():
            return _object(value)
        case set() | frozenset():
            return sorted(
                map(to_wire, value),
                key=lambda item: (
                    type(item).__name__,
                    item if type(item) in (int, float, str) else repr(item),
                ),
            )
        case Table():
            return Table(value.columns, to_wire(value.rows))
        case Callee():
            return value.call
        case PurePath():
            return File(Path(value))
        case bytearray() | memoryview():
            return bytes(value)
        case _ if kind.__name__ in ("NaTType", "NAType"):
            return None
        case datetime.date() | datetime.time():
            return value.isoformat()
    return _from_class(value, kind)


def _object(mapping: collections.abc.Mapping[Any, Any]) -> dict[str, Any]:
    converted = {}
    for key, item in mapping.items():
        name = to_wire(key)
        if type(name) not in (str, int, float, bool) or str(name) in converted:
            raise WireloomError(f"the key {key!r} cannot travel on a wire. Use distinct text keys.")
        converted[str(name)] = to_wire(item)
    return converted


def _from_class(value: Any, kind: type) -> Any:
    if _is(kind, "PIL", "Image"):
        return Image.from_pil(value)
    if _is(kind, "pydantic", "BaseModel"):
        return to_wire(value.model_dump())
    if dataclasses.is_dataclass(kind):
        return {one.name: to_wire(getattr(value, one.name)) for one in dataclasses.fields(kind)}
    if _is(kind, "pandas", "DataFrame"):
        # An index that was made from a column, or holds labels, is data too.
        labelled = any(value.index.names) or value.index.dtype.kind not in "iu"
        frame = value.reset_index() if labelled and len(value) else value
        cells = frame.astype(object).where(frame.notna(), None)
        return Table(map(str, frame.columns), to_wire(cells.to_numpy().tolist()))
    if _is(kind, "polars", "DataFrame"):
        return Table(value.columns, to_wire(value.rows()))
    if _is(kind, "pandas", "Series"):
        labelled = any(value.index.names) or value.index.dtype.kind not in "iu"
        return to_wire(value.to_dict() if labelled else value.tolist())
    if _is(kind, "numpy", "ndarray") or _is(kind, "numpy", "generic"):
        return to_wire((value.astype(str) if value.dtype.kind == "M" else value).tolist())
    if _is(kind, "decimal", "Decimal") or _is(kind, "uuid", "UUID"):
        return str(value)
    for base in kind.__mro__:
        if base in _PLAIN:
            return base(value)
    raise WireloomError(
        f"a value of type {kind.__qualname__} cannot travel on a wire. Return text, numbers, "
        "lists, dicts, a dataclass, an image or a DataFrame."
    )
