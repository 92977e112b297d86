"""The node that writes a file, and the care it takes over the file's name."""

import re
from pathlib import Path
from typing import Annotated

from wireloom import values
from wireloom.errors import NodeError, WireloomError
from wireloom.files import write_atomic, write_new
from wireloom.pack import Context, node
from wireloom.signature import Hint
from wireloom.values import Composed, File, Image, Part
from wireloom_nodes.data.needs import written_path
from wireloom_nodes.data.wired import unwrap

_NAME_BYTES = 120


def _safe_name(name: str, starts: bool) -> str:
    """A name that every system takes. If it `starts` a file's name, that file is not hidden."""
    from pathvalidate import sanitize_filename

    name = " ".join(name.split())
    name = name.lstrip(". ") if starts else name
    stem, extension = re.split(r"(?=\.\w{1,8}$)|$", name, maxsplit=1)
    stem = stem.encode(errors="replace")[:_NAME_BYTES].decode(errors="ignore")
    return sanitize_filename(stem + extension, "_") or ("untitled" if starts else "")


def safe_path(path: Composed, base: Path) -> Path:
    """Where a path leads once its wired parts, which a model may have written, are mere names."""
    parts: list[Part] = []
    given = [part for part in path.parts if part.text or not part.typed]
    for index, part in enumerate(given):
        before = "".join(done.text for done in parts)
        after = "".join(rest.text for rest in given[index + 1 :])
        text = part.value.path.name if index and isinstance(part.value, File) else part.text
        # An absolute path is meant as one: `confine` takes it or refuses it.
        whole = index == 0 and (isinstance(part.value, File) or after[:1] in ("", "/"))
        if not part.typed and not (whole and Path(text).is_absolute()):
            names = [name for name in re.split(r"[/\\]", text) if name.strip(". ")] or [""]
            if after[:1] not in ("", "/"):  # as in {{title}}.md, where AC/DC is no folder
                names = ["_".join(names)]
            starts = before[-1:] in ("", "/")
            text = "/".join(_safe_name(name, starts or at > 0) for at, name in enumerate(names))
        parts.append(part._replace(text=text))
    return values.confine(Composed(parts), base)


@node(output="file", category="Files", needs=written_path)
def write(
    run: Context,
    path: Composed,
    content: Annotated[Composed, values.ANY, Hint(multiline=True)],
    overwrite: bool = False,
    verbatim: Annotated[bool, Hint(advanced=True)] = False,
) -> File:
    """Write a file, in the format that its extension names.

    Text (.txt and any other), .md, .html, .json, .jsonl, .yaml, .csv, .tsv, .xlsx, and pictures
    (.png, .jpg, .webp and more). An .html file is one page of Markdown text, tables and images.

    Args:
        path: Such as `notes/{{title}}.md`. A relative path starts at the run's output folder.
        content: Text, data, a table, an image, bytes, or a list of those.
        overwrite: Replace a file of that name. Otherwise the new one is numbered: `notes-2.md`.
        verbatim: Write the text just as it is, such as a web page that a model wrote.

    Returns:
        file: The file that was written.
    """
    from wireloom_nodes.data.formats.encoding import encode, utf8

    value = unwrap(content)
    target = safe_path(path, run.out)
    if not path.strip() or path.endswith("/") or target.is_dir():
        raise NodeError(f"the path {str(path)!r} names a folder. Add a name, such as notes.md.")
    if isinstance(value, Image) and not target.suffix:
        target = target.with_suffix(value.suffix)

    def attach(extra: Image | bytes) -> str:
        image = extra if isinstance(extra, Image) else Image(extra)
        name = image.digest[:12] + (image.suffix if image is extra else ".bin")
        folder = target.with_name(f"{target.stem}-files")
        return f"{folder.name}/{write_new(folder / name, image.data, accept_same=True).name}"

    try:
        if verbatim and isinstance(value, str):
            data = utf8(value)
        else:
            data = encode(value, target, run.limits, attach)
        if overwrite:
            write_atomic(target, data)
            return File(target)
        return File(write_new(target, data, accept_same=run.resumed))
    except (FileExistsError, NotADirectoryError):
        raise NodeError(f"cannot write {target}: one of its folders is a file.") from None
    except OSError as error:
        raise NodeError(f"cannot write {target}: {error.strerror or error}.") from None
    except WireloomError as error:
        raise NodeError(f"cannot write {target}: {error}") from None
