"""The values that are not plain JSON."""

import enum
import io
import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Self

if TYPE_CHECKING:
    import PIL.Image


class _Skipped(enum.Enum):
    SKIPPED = "skipped"


SKIPPED = _Skipped.SKIPPED
"""Stands where a node made no value. It is not null: whatever needs it is skipped too."""


class Gapped(list[Any]):
    """A list with skipped items at some depth. Its own class spares every other list a scan."""


def gather(items: list[Any]) -> list[Any]:
    gaps = any(item is SKIPPED or type(item) is Gapped for item in items)
    return Gapped(items) if gaps else items


def fill_gaps(value: Any) -> Any:
    """The value as it is when used whole: null wherever something was skipped."""
    if type(value) is Gapped:
        return [fill_gaps(item) for item in value]
    return None if value is SKIPPED else value


class Spelled(str):
    """A number or truth as typed in a file (`1.10`, `True`): text for text ports, else `value`."""

    value: bool | int | float

    def __new__(cls, text: str, value: bool | int | float = 0) -> Self:
        spelled = super().__new__(cls, text)
        spelled.value = value
        return spelled


class Part(NamedTuple):
    """A stretch of text: `typed` by the graph's author, or else the wired `value` as text."""

    text: str
    typed: bool
    value: Any = None


class Composed(str):
    """Text that remembers which parts were typed and which were wired in.

    A node asks for it by annotation when wired parts need other handling, as in a URL or a path.
    """

    parts: tuple[Part, ...]

    def __new__(cls, parts: Iterable[Part]) -> Self:
        parts = tuple(parts)
        composed = super().__new__(cls, "".join(part.text for part in parts))
        composed.parts = parts
        return composed


class File:
    """A file or folder, by its absolute path."""

    __slots__ = ("path",)

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path).absolute()

    def __fspath__(self) -> str:
        return str(self.path)

    __str__ = __fspath__

    def __repr__(self) -> str:
        return f"File({str(self.path)!r})"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, File) and other.path == self.path

    def __hash__(self) -> int:
        return hash(self.path)


class Image:
    """An encoded picture, in memory or in a file. Thousands of the second kind cost no memory."""

    __slots__ = ("_digest", "source")

    def __init__(self, source: bytes | Path, digest: str = "") -> None:
        self.source, self._digest = source, digest

    @classmethod
    def from_pil(cls, picture: "PIL.Image.Image") -> Self:
        buffer = io.BytesIO()
        storable = picture.mode in ("1", "L", "LA", "I;16", "P", "RGB", "RGBA")
        (picture if storable else picture.convert("RGBA")).save(buffer, "PNG")
        return cls(buffer.getvalue())

    @property
    def data(self) -> bytes:
        return self.source if isinstance(self.source, bytes) else self.source.read_bytes()

    @property
    def digest(self) -> str:
        import hashlib

        self._digest = self._digest or hashlib.sha256(self.data).hexdigest()
        return self._digest

    def _open(self) -> "PIL.Image.Image":
        import PIL.Image

        source = self.source
        return PIL.Image.open(io.BytesIO(source) if isinstance(source, bytes) else source)

    @property
    def format(self) -> str:
        """`png`, `jpeg`, `webp` and so on."""
        with self._open() as picture:
            # A camera's multi-picture file is a JPEG to every reader.
            return "jpeg" if picture.format == "MPO" else str(picture.format).lower()

    @property
    def suffix(self) -> str:
        return "." + self.format.replace("jpeg", "jpg")

    @property
    def size(self) -> tuple[int, int]:
        with self._open() as picture:
            return picture.size

    def to_pil(self) -> "PIL.Image.Image":
        """The pixels, turned upright if the camera recorded a rotation."""
        import PIL.ImageOps

        with self._open() as picture:
            return PIL.ImageOps.exif_transpose(picture)

    def save(self, path: str | os.PathLike[str]) -> None:
        if Path(path).suffix.lower() in (self.suffix, f".{self.format}"):
            Path(path).write_bytes(self.data)
        else:
            self.to_pil().save(path)

    def _repr_mimebundle_(self, **_: object) -> dict[str, bytes]:
        return {f"image/{self.format}": self.data}

    def __repr__(self) -> str:
        return f"<Image {self.digest[:12]}>"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Image) and other.digest == self.digest

    def __hash__(self) -> int:
        return hash(self.digest)


class Table:
    """Named columns, and rows of cells in their order."""

    __slots__ = ("columns", "rows")

    def __init__(self, columns: Iterable[str], rows: list[list[Any]]) -> None:
        self.columns, self.rows = list(columns), rows

    @classmethod
    def from_records(cls, records: Sequence[Mapping[str, Any]]) -> Self:
        columns = list({name: None for record in records for name in record})
        return cls(columns, [[record.get(name) for name in columns] for record in records])

    def records(self) -> list[dict[str, Any]]:
        """The rows as objects. A repeated column name is numbered, so that no cell is lost."""
        names: dict[str, None] = {}
        for column in self.columns:
            name, number = column, 1
            while name in names:
                number += 1
                name = f"{column}_{number}"
            names[name] = None
        return [dict(zip(names, row, strict=True)) for row in self.rows]

    def __len__(self) -> int:
        return len(self.rows)

    def __repr__(self) -> str:
        return f"<Table of {len(self.rows)} rows: {', '.join(self.columns)}>"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Table) and (other.columns, other.rows) == (self.columns, self.rows)


class Call:
    """A node as a value, for `Context.call`. It is either the node `at` an address of this run,
    or one made while running, from its `keys` (such as `type`) and some `bound` inputs.

    `inputs` are those that a caller may supply, each written like an input of a graph. `spoken`
    has `prompt` and `messages` if the node leaves them free, so that it can be a speaker.
    """

    __slots__ = ("at", "bound", "help", "inputs", "keys", "name", "outputs", "spoken")

    def __init__(
        self,
        name: str,
        help: str = "",
        inputs: Mapping[str, Mapping[str, Any]] | None = None,
        outputs: Iterable[str] = (),
        spoken: Iterable[str] = (),
        at: str = "",
        keys: Mapping[str, Any] | None = None,
        bound: Mapping[str, Any] | None = None,
    ) -> None:
        self.name, self.help, self.at, self.keys = name, help, at, dict(keys or {})
        self.inputs, self.bound = dict(inputs or {}), dict(bound or {})
        self.outputs, self.spoken = list(outputs), list(spoken)

    def fields(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in Call.__slots__}

    def __repr__(self) -> str:
        return f"<Call {self.name}({', '.join(self.inputs)})>"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Call) and other.fields() == self.fields()


def holds_call(value: Any) -> bool:
    if isinstance(value, list | dict):
        return any(map(holds_call, value.values() if isinstance(value, dict) else value))
    return type(value) is Call
