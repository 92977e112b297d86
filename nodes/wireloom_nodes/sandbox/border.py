"""Values into and out of the sandbox. What comes out is plain data, or what was handed in."""

import datetime
import decimal
from pathlib import PurePath, PurePosixPath
from typing import Any

from wireloom.errors import NodeError
from wireloom.settings import Limits
from wireloom.values import Call, File, Image, Table

HANDLE = "\0handle"
_PLAIN = (str, int, float, bool, type(None), bytes)
_ITEM_BYTES = 64


class Border:
    """Calls and images stay outside: the code gets a numbered handle."""

    def __init__(self, limits: Limits) -> None:
        self._limits, self._room = limits, 0
        self._held: list[Call | Image] = []

    def inward(self, value: Any) -> Any:
        match value:
            case str():
                return str(value)
            case list():
                return [self.inward(item) for item in value]
            case dict():
                return {key: self.inward(item) for key, item in value.items()}
            case Table():
                return self.inward(value.records())
            case File():
                return PurePosixPath(value.path.as_posix())
            case Call() | Image():
                self._held.append(value)
                about = {"name": value.name, "help": value.help} if type(value) is Call else {}
                return {HANDLE: len(self._held) - 1, **about}
        return value

    def outward(self, value: Any) -> Any:
        self._room = self._limits.sandbox_bytes
        return self._outward(value, 0)

    def _outward(self, value: Any, depth: int) -> Any:
        # A list that holds another twice, forty times over, is tiny inside and endless out here.
        self._room -= _ITEM_BYTES + (len(value) if isinstance(value, str | bytes) else 0)
        if self._room < 0:
            raise NodeError(self._limits.exceeded("sandbox_bytes", "its value has too many bytes"))
        if type(value) in _PLAIN:
            return value
        self._limits.check("data_depth", depth, "its value is nested {} deep")
        if hasattr(value, "_asdict"):
            value = value._asdict()
        match value:
            case dict() if HANDLE in value:
                return self._handed(value[HANDLE])
            case dict() if all(type(key) in (str, int, float, bool) for key in value):
                return {str(key): self._outward(item, depth + 1) for key, item in value.items()}
            case list() | tuple():
                return [self._outward(item, depth + 1) for item in value]
            case set() | frozenset():
                return [self._outward(item, depth + 1) for item in sorted(value, key=repr)]
            case datetime.date() | datetime.time():
                return value.isoformat()
            case decimal.Decimal() | PurePath():
                # As text, a path is confined by whichever node it reaches.
                return str(value)
        attributes = getattr(value, "attributes", {})
        if getattr(value, "is_dataclass", False):
            return self._outward(attributes, depth)
        if "_handle" in attributes:
            return self._handed(attributes["_handle"])
        raise NodeError(
            f"a value of type {getattr(value, 'name', type(value).__name__)} cannot leave the "
            "sandbox. Use text, numbers, lists, dicts with text keys, or a dataclass."
        )

    def _handed(self, number: Any) -> Call | Image:
        if type(number) is not int or not 0 <= number < len(self._held):
            raise NodeError("it used a tool that it was not handed.")
        return self._held[number]
