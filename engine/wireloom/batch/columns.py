"""Which column feeds which input, and what its cells mean there."""

import contextlib
import os
import re
import unicodedata
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from wireloom.errors import InputError, WireloomError, counted, suggest
from wireloom.formats.typed import parse_typed
from wireloom.plan import Plan
from wireloom.signature import Port
from wireloom.tables.delimited import unguard
from wireloom.values import ANY, BYTES, FILE, FLOAT, IMAGE, INT, SKIPPED, TEXT, File

_GROUPING = re.compile(r"(?<=\d)[ \u00a0\u202f'’](?=\d{3}(?!\d))")
_WIDE_SIGNS = str.maketrans("０１２３４５６７８９．，－\u2212", "0123456789.,--")
_NEGATIVE = re.compile(r"^\(([\d.,]+)\)$|^([\d.,]+)-$")
_EITHER = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
_NOTATIONS = {
    ".": re.compile(r"[-+]?(\d*|\d{1,3}(,\d{3})+)(\.\d+)?([eE][-+]?\d+)?"),
    ",": re.compile(r"[-+]?(\d*|\d{1,3}(\.\d{3})+)(,\d+)?([eE][-+]?\d+)?"),
}
"""By their decimal mark."""


def _plain_name(name: str) -> str:
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", name).casefold())


def _columns_named(name: str, columns: Sequence[str]) -> list[int]:
    exact = [at for at, column in enumerate(columns) if column == name]
    return exact or [at for at, one in enumerate(columns) if _plain_name(one) == _plain_name(name)]


def match_columns(inputs: Sequence[str], columns: Sequence[str]) -> dict[str, int]:
    """The place of the column for each input that has just one of its name."""
    found = {name: _columns_named(name, columns) for name in inputs}
    return {name: places[0] for name, places in found.items() if len(places) == 1}


def _digits(text: str) -> str:
    return _NEGATIVE.sub(r"-\1\2", _GROUPING.sub("", text.strip().translate(_WIDE_SIGNS)))


def _is_blank(cell: Any) -> bool:
    return cell is None or cell is SKIPPED or (isinstance(cell, str) and not cell.strip())


class Columns:
    """`typed` cells are JSON values already. Relative paths in cells start from `folder`."""

    def __init__(
        self,
        plan: Plan,
        columns: Sequence[str],
        fixed: Mapping[str, Any],
        chosen: Mapping[str, str],
        folder: Path,
        *,
        typed: bool,
        guarded: bool,
    ) -> None:
        self._ports, self._limits = plan.signature.inputs, plan.scope.sources.limits
        self._columns, self._fixed, self._folder = columns, fixed, folder
        self._typed, self._guarded = typed, guarded
        self._marks: dict[str, set[str]] = {}
        self._defaulted: Counter[str] = Counter()
        for name in chosen.keys() - self._ports.keys():
            hint = suggest(name, self._ports, "It has")
            raise InputError(f"'{plan.name}' has no input '{name}'.{hint}")
        self.places: dict[str, int] = {}
        for name, port in self._ports.items():
            if name not in fixed and chosen.get(name) != "":
                self._match(port, chosen.get(name))
        if not self.places and len(fixed) < len(self._ports):
            raise InputError(
                f"no column has the name of an input ({', '.join(self._ports)}), so all rows "
                f"would run alike.{suggest('', columns, 'The columns are')} Rename one, or "
                f"match them with `column` {next(iter(self._ports))}=HEADER."
            )

    def _match(self, port: Port, header: str | None) -> None:
        name = header or port.name
        found = _columns_named(name, self._columns)
        if len(found) > 1:
            raise InputError(f"{len(found)} columns are named '{name}'. Rename all but one.")
        if found:
            self.places[port.name] = found[0]
        elif header or port.required:
            raise InputError(
                f"it has no column '{name}' for the input '{port.name}'."
                f"{suggest(name, self._columns, 'The columns are')} Match one with `column` "
                f"{port.name}=HEADER, or give all rows one value, as in {port.name}=VALUE."
            )

    def survey(self, cells: list[Any]) -> list[Any]:
        """Take note of a row before any runs. Returns all that its inputs depend on."""
        facts = []
        for name, place in self.places.items():
            cell, port = cells[place], self._ports[name]
            facts.append(cell)
            if _is_blank(cell):
                self._defaulted[name] += not port.required
            elif isinstance(cell, str) and port.type in (INT, FLOAT):
                marks = [mark for mark, one in _NOTATIONS.items() if one.fullmatch(_digits(cell))]
                self._marks.setdefault(name, set()).update(marks * (len(marks) == 1))
            elif isinstance(cell, str) and port.type in (FILE, IMAGE, BYTES):
                with contextlib.suppress(OSError, ValueError):
                    status = self._file(cell).path.stat()
                    facts += [status.st_size, status.st_mtime_ns]
        return facts

    def notes(self) -> list[str]:
        """On the defaults that stand in for columns and cells."""
        spare = [one for at, one in enumerate(self._columns) if at not in self.places.values()]
        return [
            f"No column is named '{name}', so it has its default.{suggest(name, spare, '', 0.75)}"
            for name in self._ports
            if name not in self.places and name not in self._fixed
        ] + [
            f"'{name}' is empty in {counted(count, 'row')}, where it has its default."
            for name, count in self._defaulted.items()
            if count
        ]

    def inputs(self, cells: list[Any]) -> dict[str, Any]:
        """Raises InputError if a cell cannot be read as its input's type."""
        inputs = dict(self._fixed)
        for name, place in self.places.items():
            cell, port = cells[place], self._ports[name]
            try:
                if not _is_blank(cell):
                    inputs[name] = self._value(cell, port)
                elif port.required and port.type in (TEXT, ANY) and isinstance(cell, str):
                    inputs[name] = cell
                elif port.required:
                    raise WireloomError(f"it is empty, and '{name}' has no default.")
            except WireloomError as error:
                raise InputError(f"column '{self._columns[place]}': {error}") from None
        return inputs

    def _value(self, cell: Any, port: Port) -> Any:
        if isinstance(cell, str):
            cell = unguard(cell) if self._guarded else cell
            if port.type in (INT, FLOAT):
                return self._number(cell, port)
            for choice in port.choices if cell not in port.choices else ():
                if str(choice).casefold() == cell.strip().casefold():
                    return choice
            if not self._typed:
                cell = parse_typed(cell, port.type, self._limits)
        return self._files(cell) if (port.type.item or port.type) in (FILE, IMAGE, BYTES) else cell

    def _number(self, cell: str, port: Port) -> str:
        """1,234 is read as the rest of its column is written, else as the other columns are."""
        text = _digits(cell)
        marks = self._marks.get(port.name) or set().union(*self._marks.values())
        fitting = [mark for mark, notation in _NOTATIONS.items() if notation.fullmatch(text)]
        if _EITHER.fullmatch(text):
            fitting = list(marks or ("." if "." in text and port.type == FLOAT else ".,"))
            if len(fitting) > 1:
                raise WireloomError(
                    f"'{cell}' could have decimals or thousands. Write it with no separator for "
                    "thousands, and a point for decimals."
                )
        if not fitting:
            return cell
        return text.replace("," if fitting[0] == "." else ".", "").replace(",", ".")

    def _file(self, cell: str) -> File:
        return File(self._folder / os.path.expanduser(cell.strip()))  # noqa: PTH111

    def _files(self, cell: Any) -> Any:
        if isinstance(cell, list):
            return [self._files(item) for item in cell]
        return self._file(cell) if isinstance(cell, str) else cell
