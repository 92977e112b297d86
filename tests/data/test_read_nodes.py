import base64
import io
import random
from pathlib import Path

import PIL.Image
import pypdf
import pytest
from pypdf.generic import DictionaryObject, NameObject, StreamObject

from support.graphs import run
from support.one_node import call, failure, set_limits
from wireloom.values import File

HEIC = base64.b64decode(
    "AAAAHGZ0eXBoZWljAAAAAG1pZjFoZWljbWlhZgAAAX1tZXRhAAAAAAAAACFoZGxyAAAAAAAAAABwaWN0AAAAAAAAAAAA"
    "AAAAAAAAACJpbG9jAAAAAERAAAEAAQAAAAABoQABAAAAAAAAAB8AAAAjaWluZgAAAAAAAQAAABVpbmZlAgAAAAABAABo"
    "dmMxAAAAAA5waXRtAAAAAAABAAAA/WlwcnAAAADdaXBjbwAAAHZodmNDAQNwAAAAkAAAAAAAHvAA/P34+AAADwNgAAEA"
    "GEABDAH//wNwAAADAJAAAAMAAAMAHroCQGEAAQAqQgEBA3AAAAMAkAAAAwAAAwAeoCCBBZbq5Ka5uAhoMCAAAAMDIAAA"
    "AwAhYgABAAZEAcFzwIkAAAATY29scm5jbHgAAQANAAaAAAAAFGlzcGUAAAAAAAAAQAAAAEAAAAAoY2xhcAAAAEAAAAAB"
    "AAAAMAAAAAEAAAAAAAAAAv////AAAAACAAAAEHBpeGkAAAAAAwgICAAAABhpcG1hAAAAAAAAAAEAAQWBAgMFhAAAACdt"
    "ZGF0AAAAGygBrwngPfMi///yPzf//LDOy/vFxH6n/zovgA=="
)


def saved(name, data):
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data.encode() if isinstance(data, str) else data)
    return {"path": name}


def noise(form):
    buffer = io.BytesIO()
    PIL.Image.frombytes("RGB", (64, 48), random.Random(1).randbytes(9216)).save(buffer, form)
    return buffer.getvalue()


def pdf(*pages, password=None):
    def entries(**values):
        return DictionaryObject({NameObject(f"/{key}"): value for key, value in values.items()})

    writer, buffer = pypdf.PdfWriter(), io.BytesIO()
    font = entries(Subtype=NameObject("/Type1"), BaseFont=NameObject("/Helvetica"))
    for text in pages:
        page, stream = writer.add_blank_page(200, 200), StreamObject()
        stream.set_data(f"BT /F1 12 Tf 20 100 Td ({text}) Tj ET".encode())
        page.update(entries(Resources=entries(Font=entries(F1=font))))
        page.replace_contents(stream)
    if password is not None:
        writer.encrypt(password, "owner", algorithm="AES-128")
    writer.write(buffer)
    return buffer.getvalue()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_text_is_the_same_however_it_was_saved(encoding):
    data = "José Muñoz’s café\r\nis shut.\r\n".encode(encoding)
    assert call("read", "text", saved("a.txt", data)) == "José Muñoz’s café\nis shut.\n"


def test_an_encoding_can_be_named():
    file = saved("a.txt", "αβ".encode("cp1253"))
    assert call("read", "text", file | {"encoding": "cp1253"}) == "αβ"
    assert "not an encoding" in failure("read", file | {"encoding": "greekish"})


def test_what_is_not_a_text_file_is_explained():
    assert "not utf-8 text" in failure("read", saved("photo.png", noise("PNG")))
    assert "Did you mean 'photo.png'" in failure("read", {"path": "foto.png"})
    assert "list_files" in failure("read", {"path": "."})


def test_a_file_is_read_afresh_in_every_run():
    assert [call("read", "text", saved("a.txt", text)) for text in ("old", "new")] == ["old", "new"]


def test_wired_text_cannot_name_a_file_outside_the_folder():
    saved("secret.txt", "x")
    assert "leaves its folder" in failure("read", {"path": "in/{{name}}"}, name="../secret.txt")


def test_pdf_pages_are_joined():
    assert call("read", "text", saved("a.PDF", pdf("One", "Two"))) == "One\n\nTwo"
    assert call("read", "text", saved("no-copying.pdf", pdf("One", password=""))) == "One"


def test_a_pdf_that_gives_no_text_says_why():
    assert "OCR" in failure("read", saved("a.pdf", pdf("")))
    assert "password" in failure("read", saved("a.pdf", pdf("One", password="x")))
    assert "damaged" in failure("read", saved("a.pdf", pdf("One")[:200]))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.json", '\ufeff[{"id": "007", "n": 1.5}, {"id": "no", "n": 2}]'),
        ("a.jsonl", '{"id": "007", "n": 1.5}\r\n\r\n{"id": "no", "n": 2}'),
        ("lines.json", '{"id": "007", "n": 1.5}\n{"id": "no", "n": 2}\n'),
        ("array.jsonl", '[\n{"id": "007", "n": 1.5},\n{"id": "no", "n": 2}\n]'),
        ("a.YML", "- {id: 007, n: 1.50}\n- {id: no, n: 2}"),
    ],
)
def test_data_files(name, text):
    expected = [{"id": "007", "n": 1.5}, {"id": "no", "n": 2}]
    assert call("read_data", "data", saved(name, text)) == expected
    assert call("read_table", "rows", {"path": name}).records() == expected


def test_broken_data_names_the_file_and_line():
    assert "a.jsonl: line 3" in failure("read_data", saved("a.jsonl", '{}\n\n{"a": }'))
    assert "'a' is repeated" in failure("read_data", saved("a.json", '{"a": 1, "a": 2}'))
    assert "data_depth" in failure("read_data", saved("a.json", "[" * 100_000))


@pytest.mark.parametrize("form", ["PNG", "JPEG", "WEBP", "GIF", "BMP", "TIFF"])
def test_a_picture_is_read_whole_or_refused(form):
    data = noise(form)
    image = call("read_image", "image", saved("whatever.jpg", data))
    assert (image.data, image.size) == (data, (64, 48))
    assert "damaged" in failure("read_image", saved("cut.jpg", data[: len(data) * 2 // 3]))


def test_a_phone_photo_becomes_a_jpeg():
    image = call("read_image", "image", saved("IMG_1.HEIC", HEIC))
    assert (image.format, image.size) == ("jpeg", (64, 48))
    assert image.to_pil().getpixel((9, 9)) == pytest.approx((255, 0, 0), abs=8)


def test_limits_apply(home):
    set_limits(home, image_pixels=3000, body_bytes=20_000, table_rows=2, items=2)
    assert "image_pixels" in failure("read_image", saved("a.png", noise("PNG")))
    assert "body_bytes" in failure("read", saved("a.txt", "x" * 20_001))
    assert "table_rows" in failure("read_table", saved("a.csv", "n\n1\n2\n3\n"))
    assert "set items" in failure("list_files", {"folder": "."})


def listed(**settings):
    files = call("list_files", "files", {"folder": "in [1]", **settings})
    return [file.path.relative_to(Path("in [1]").absolute()).as_posix() for file in files]


def test_listing_a_folder():
    for name in ("10.jpg", "2.JPG", "b.png", "A.txt", "._2.jpg", "Thumbs.db", "x.jpg/1.jpg"):
        saved(f"in [1]/{name}", "")
    saved("in [1]/.cache/3.jpg", "")
    assert listed() == ["2.JPG", "10.jpg", "A.txt", "b.png"]
    for pattern in ("*.jpg, *.png", "*.{jpg,png}", ".jpg;.png", "!*.txt"):
        assert listed(pattern=pattern) == ["2.JPG", "10.jpg", "b.png"]
    assert listed(pattern="*.jpg", recursive=True) == ["2.JPG", "10.jpg", "x.jpg/1.jpg"]
    assert listed(pattern="*.gif") == []
    assert "leaves the folder" in failure("list_files", {"folder": "in [1]"}, pattern="../*")
    assert "cannot list" in failure("list_files", {"folder": "absent"})


def test_a_file_can_be_written_beside_each_one_read():
    saved("in/a.b.TXT", "hello")
    outputs = run("""
        nodes:
          all: {type: list_files, with: {folder: in}}
          name: {type: file_name, each: [path], from: {path: all.files}}
          save:
            type: write
            each: [folder, stem, content]
            with: {path: "{{folder}}/{{stem}}.md"}
            from: {folder: name.folder, stem: name.stem, content: name.extension}
        outputs: {files: save.file}
    """)
    assert outputs["files"] == [File("in/a.b.md")]
    assert Path("in/a.b.md").read_text() == "txt"
