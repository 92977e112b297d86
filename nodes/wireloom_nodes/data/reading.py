"""Nodes that read files and list folders."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated, TypedDict

from wireloom.errors import NodeError, WireloomError
from wireloom.pack import Context, node
from wireloom.signature import Hint, Json
from wireloom.values import File, Image, Table

Advanced = Annotated[str, Hint(advanced=True)]

# Windows and Office hide these by an attribute, which is lost when a folder is copied.
_HIDDEN = re.compile(r"thumbs\.db|desktop\.ini|~\$.*", re.I)


@contextmanager
def _reading(path: File) -> Iterator[None]:
    try:
        yield
    except WireloomError as error:
        raise NodeError(f"cannot read {path}: {error}") from None


@node(output="text", category="Files")
def read(run: Context, path: File, encoding: Advanced = "") -> str:
    """Read the text of a file: plain text of any kind, or a PDF.

    Args:
        path: The file. A relative path starts at the graph's folder.
        encoding: Such as utf-8 or cp1252. It is detected if left empty.

    Returns:
        text: All of its text.
    """
    from wireloom.tables.plain import decode, read_bytes
    from wireloom_nodes.data.formats.pdf import pdf_text

    with _reading(path):
        data = read_bytes(path.path, run.limits)
        if data.startswith(b"%PDF-") or path.path.suffix.lower() == ".pdf":
            return pdf_text(data, run.limits, run.log)
        return decode(data, encoding, run.log)


@node(output="data", category="Files")
def read_data(run: Context, path: File, encoding: Advanced = "") -> Json:
    """Read a JSON, JSON Lines or YAML file.

    Args:
        path: The file. A relative path starts at the graph's folder.
        encoding: Such as utf-8 or cp1252. It is detected if left empty.

    Returns:
        data: What it holds; for JSON Lines, a list. A wire can go on into it, as in `data.title`.
    """
    from wireloom.tables.plain import decode, read_bytes
    from wireloom.tables.structured import parse_data

    with _reading(path):
        text = decode(read_bytes(path.path, run.limits), encoding, run.log)
        return parse_data(text, path.path.suffix.lower(), run.limits)


@node(output="rows", category="Files")
def read_table(
    run: Context,
    path: File,
    sheet: str = "",
    header_row: Annotated[int | None, Hint(minimum=0, advanced=True)] = None,
    separator: Advanced = "",
    encoding: Advanced = "",
) -> Table:
    """Read a table from a CSV, TSV or Excel file, or from a list of objects in JSON or YAML.

    A title above the table and empty rows are left out. The cells of a CSV file stay text, so
    `007` stays `007`.

    Args:
        path: The file. A relative path starts at the graph's folder.
        sheet: The name or number of a workbook's sheet. The first, if left empty.
        header_row: The row that has the column names, or 0 if none has. It is found if left empty.
        separator: One character, `tab`, or `none` for one cell a line. It is found if left empty.
        encoding: Such as utf-8 or cp1252. It is detected if left empty.

    Returns:
        rows: The table. A wire can take one column, as in `rows.city`.
    """
    from wireloom.tables.files import collect, open_table

    with _reading(path):
        source = open_table(
            path.path,
            run.limits,
            run.log,
            sheet=sheet,
            header_row=header_row,
            separator=separator,
            encoding=encoding,
        )
        return collect(source, run.limits)


@node(output="image", category="Files")
def read_image(run: Context, path: File) -> Image:
    """Read a picture: PNG, JPEG, WebP, GIF, BMP, TIFF, AVIF or HEIC. A damaged one is an error.

    Args:
        path: The file. A relative path starts at the graph's folder.

    Returns:
        image: The picture.
    """
    from wireloom.tables.plain import read_bytes
    from wireloom_nodes.data.formats.pictures import checked_image

    with _reading(path):
        data = read_bytes(path.path, run.limits)
        image = checked_image(data, run.limits)
        # By path where it can be, so that a folder of photos is not held in memory.
        return Image(path.path, image.digest) if image.source is data else image


def _patterns(pattern: str) -> list[str]:
    patterns = [one.strip() for one in re.split(r"[,;](?![^{]*\})", pattern) if one.strip()]
    if any(re.search(r"^[/\\]|^\w:|\.\.", one) for one in patterns):
        raise NodeError(f"the pattern {pattern!r} leaves the folder. Set `folder` instead.")
    if all(one.startswith("!") for one in patterns):
        patterns.append("*")
    return [f"*{one}" if re.fullmatch(r"\.\w+", one) else one for one in patterns]


@node(output="files", category="Files")
def list_files(
    run: Context, folder: File, pattern: str = "*", recursive: bool = False
) -> list[File]:
    """List the files in a folder, without hidden ones, in natural order: 2 comes before 10.

    Args:
        folder: A relative path starts at the graph's folder.
        pattern: Which names to take, such as `*.txt` or `*.jpg, *.png`. Letter case is ignored.
        recursive: Look in the folders inside it too.

    Returns:
        files: The files. Use `each` to run a node on every one.
    """
    import itertools
    import os

    from natsort import natsorted, ns
    from wcmatch import glob

    try:
        os.scandir(folder).close()  # glob finds nothing, in silence, where it may not look
    except OSError as error:
        raise NodeError(f"cannot list {folder}: {error.strerror}.") from None
    flags = glob.IGNORECASE | glob.BRACE | glob.GLOBSTAR | glob.NODIR | glob.NEGATE
    flags |= glob.MATCHBASE if recursive else 0
    # NOUNIQUE, or a.jpg would hide A.JPG.
    found = glob.iglob(_patterns(pattern), flags=flags | glob.NOUNIQUE, root_dir=folder.path)
    names = set(itertools.islice(found, run.limits.items + 1))
    run.limits.check("items", len(names), "the folder has at least {} such files")
    ordered = natsorted(sorted(names), alg=ns.PATH | ns.IGNORECASE)
    paths = (folder.path / name for name in ordered)
    files = [File(path) for path in paths if not _HIDDEN.fullmatch(path.name)]
    if not files:
        run.log(f"No file in {folder} matches {pattern}.")
    return files


class FileName(TypedDict):
    name: str
    stem: str
    extension: str
    folder: File


@node(category="Files", pure=True)
def file_name(path: File) -> FileName:
    """Take a file's path apart, to label it or to name another file after it.

    Args:
        path: The file.

    Returns:
        name: Such as `beach.jpg`.
        stem: Such as `beach`.
        extension: Such as `jpg`, in small letters.
        folder: The folder that it is in.
    """
    file = path.path
    return FileName(
        name=file.name, stem=file.stem, extension=file.suffix[1:].lower(), folder=File(file.parent)
    )
