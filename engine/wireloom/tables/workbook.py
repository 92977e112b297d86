"""Excel workbooks."""

import datetime
import itertools
import re
import warnings
from collections.abc import Iterable, Iterator
from typing import IO, Any

from wireloom.errors import WireloomError, suggest
from wireloom.settings import Limits
from wireloom.tables.header import Line
from wireloom.tables.plain import Note
from wireloom.values import to_text

_EXACT = 10**15
_ROWS, _COLUMNS, _CELL_LENGTH = 1_048_576, 16_384, 32_767


def _value(cell: Any) -> Any:
    from openpyxl.utils.escape import unescape

    match value := cell.value:
        case None:
            return ""
        case str():
            return unescape(value) if "_x" in value else value
        case bool():
            return value
        case datetime.datetime():
            return value.isoformat(" ").removesuffix(" 00:00:00")
        case datetime.date() | datetime.time():
            return value.isoformat()
        case datetime.timedelta():
            minutes, seconds = divmod(round(abs(value.total_seconds())), 60)
            return f"{'-' * (value.days < 0)}{minutes // 60}:{minutes % 60:02}:{seconds:02}"
    if isinstance(value, float) and not (value.is_integer() and abs(value) < _EXACT):
        return value
    # Postcodes and ids are often numbers that a format such as 00000 pads.
    padding = cell.number_format or ""
    return f"{int(value):0{len(padding)}}" if re.fullmatch("00+", padding) else int(value)


def _lines(sheet: Any) -> Iterator[Line]:
    sheet.reset_dimensions()  # Some programs record a wrong size.
    for number, cells in enumerate(sheet.iter_rows(), 1):
        yield Line(number, [_value(cell) for cell in cells])


def _choose_sheet(book: Any, name: str, note: Note) -> Any:
    """By name or number, else the first visible one with rows of several cells."""
    if name:
        known = {str(number): sheet for number, sheet in enumerate(book.worksheets, 1)}
        known |= {sheet.title.strip().casefold(): sheet for sheet in book.worksheets}
        if name.strip().casefold() not in known:
            hint = suggest(name, book.sheetnames, "It has")
            raise WireloomError(f"it has no sheet '{name}'.{hint}")
        return known[name.strip().casefold()]
    widths = {
        sheet: max((len(line.filled) for line in itertools.islice(_lines(sheet), 100)), default=0)
        for sheet in book.worksheets
        if sheet.sheet_state == "visible"
    }
    used = [sheet for sheet, width in widths.items() if width] or book.worksheets[:1]
    if len(used) > 1:
        titles = ", ".join(sheet.title for sheet in used)
        # One column before a wider sheet: a cover note, or a list that is the data?
        if widths[used[0]] == 1 and max(widths.values()) > 1:
            raise WireloomError(f"it has several sheets. Set `sheet` to one of {titles}.")
        note(f"Read the first of the sheets {titles}. Set `sheet` for another.")
    return used[0]


def workbook_lines(file: IO[bytes], sheet: str, limits: Limits, note: Note) -> Iterator[Line]:
    import zipfile

    import openpyxl

    # It warns of styles and extensions that it would lose on saving, and we never save.
    warnings.filterwarnings("ignore", module="openpyxl")
    try:
        unpacked = sum(part.file_size for part in zipfile.ZipFile(file).infolist())
        limits.check("body_bytes", unpacked, "it unpacks to {} bytes")
        book = openpyxl.load_workbook(file, read_only=True, data_only=True)
        yield from _lines(_choose_sheet(book, sheet, note))
    except WireloomError:
        raise
    except Exception as error:  # A damaged file can raise anything.
        raise WireloomError(
            f"it is damaged, or not an .xlsx workbook ({error}). Save it again as .xlsx or .csv."
        ) from None


def write_workbook(file: IO[bytes], columns: list[str], rows: Iterable[list[Any]]) -> None:
    """Text stays text: nothing becomes a formula or a link. The same rows give the same bytes."""
    import xlsxwriter  # type: ignore[import-untyped]

    with xlsxwriter.Workbook(file, {"constant_memory": True, "use_zip64": True}) as book:
        book.set_properties({"created": datetime.datetime(2000, 1, 1)})
        sheet = book.add_worksheet()
        bold = book.add_format({"bold": True})
        plain = book.add_format({"text_wrap": True, "valign": "top"})
        widths = [8] * len(columns)
        for down, row in enumerate(itertools.chain([columns], rows)):
            if down >= _ROWS or len(row) > _COLUMNS:
                raise WireloomError("the table is too large for Excel. Write a .csv file instead.")
            for across, cell in enumerate(row):
                text = "" if cell is None else to_text(cell)
                widths[across] = max(widths[across], len(text))
                if len(text) > _CELL_LENGTH:
                    raise WireloomError(
                        f"'{columns[across]}' in row {down + 1} has {len(text):,} characters, and "
                        f"Excel holds {_CELL_LENGTH:,}. Write a .csv file instead."
                    )
                if isinstance(cell, int | float) and abs(cell) < _EXACT:
                    sheet.write(down, across, cell, plain)
                elif text.startswith("<r>") and text.endswith("</r>"):
                    # XlsxWriter would take this for its own markup and not escape it.
                    sheet.write_rich_string(down, across, text[0], text[1], text[2:], plain)
                elif text:
                    sheet.write_string(down, across, text, plain if down else bold)
        for across, width in enumerate(widths):
            sheet.set_column(across, across, min(width + 2, 70))
        sheet.freeze_panes(1, 0)
