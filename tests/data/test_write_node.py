import json
import re
from pathlib import Path

import PIL.Image
import pytest
import yaml

from support.graphs import proc, run
from support.one_node import call, failure
from wireloom.values import File, Image, Table

RED = Image.from_pil(PIL.Image.new("RGB", (8, 8), "red"))
ROWS = Table(["id", "name"], [["007", "Zoë"], ["8", None]])
TAG = '<img src="x" onerror="alert(1)">'


def written(path, content):
    return call("write", "file", {"path": path}, content=content).path


def page(content, **wired):
    file = call("write", "file", {"path": "p.html", "content": content}, **wired)
    return file.path.read_text("utf-8")


def test_nothing_is_overwritten_unless_asked():
    assert [written("a/n.txt", text).name for text in ("one", "two")] == ["n.txt", "n-2.txt"]
    assert Path("outputs/a/n.txt").read_text() == "one"
    call("write", "file", {"path": "a/n.txt", "content": "three", "overwrite": True})
    assert Path("outputs/a/n.txt").read_text() == "three"


@pytest.mark.parametrize(
    ("path", "name", "expected"),
    [
        ("{{name}}", "../notes.txt", "notes.txt"),
        ("{{name}}", "..\\..\\notes.txt", "notes.txt"),
        ("{{name}}", "drafts/CON.txt", "drafts/CON_.txt"),
        ("{{name}}", ".git/config", "git/config"),
        ("notes/{{name}}", "/etc/notes.txt", "notes/etc/notes.txt"),
        ("notes/{{name}}.md", "../plan", "notes/plan.md"),
        ("notes/{{name}}.md", "AC/DC: why?", "notes/AC_DC_ why_.md"),
        ("notes/{{name}}.md", "CON", "notes/CON_.md"),
        ("notes/{{name}}.md", "", "notes/untitled.md"),
        ("{{name}}/a.md", "", "untitled/a.md"),
        ("{{name}}.md", "/r/cats", "r_cats.md"),
        ("{{name}}.md", "two\nlines\n", "two lines.md"),
        ("{{name}}.md", "灯" * 300, "灯" * 40 + ".md"),
        ("of/{{name}}.txt", File("/photos/a.jpg"), "of/a.jpg.txt"),
    ],
)
def test_a_wired_name_is_made_safe(path, name, expected):
    file = call("write", "file", {"path": path, "content": "x"}, name=name)
    assert file == File(f"outputs/{expected}")
    assert file.path.read_text() == "x"


def test_only_the_author_chooses_a_place_outside(tmp_path):
    outside = str(tmp_path / "elsewhere.txt")
    assert "leaves its folder" in failure("write", {"content": "x"}, path=outside)
    assert not Path(outside).exists()
    assert written(outside, "x") == Path(outside)
    assert call("write", "file", {"content": "x"}, path=File("chosen.txt")) == File("chosen.txt")


def test_data_formats():
    records = ROWS.records()
    assert json.loads(written("a.json", ROWS).read_bytes()) == records
    assert yaml.safe_load(written("a.yaml", ROWS).read_bytes()) == records
    assert list(map(json.loads, written("a.jsonl", ROWS).read_bytes().splitlines())) == records
    assert written("a.csv", records).read_bytes() == "\ufeffid,name\r\n007,Zoë\r\n8,\r\n".encode()
    assert json.loads(written("b.json", [float("nan"), 2**63]).read_bytes()) == [None, 2**63]
    assert written("a.txt", ["one", "two"]).read_text() == "one\n\ntwo"
    assert written("a.png", b"\0\1").read_bytes() == b"\0\1"


def test_a_models_text_is_written_as_the_data_that_it_spells():
    assert json.loads(written("a.json", '```json\n{"a": 1}\n```').read_bytes()) == {"a": 1}
    assert json.loads(written("b.json", "just words").read_bytes()) == "just words"
    assert written("a.yaml", "```yaml\na: 1 # one\n```").read_text() == "a: 1 # one\n"
    assert written("a.csv", "a,b\n1,=2").read_text() == "a,b\n1,'=2\n"


def test_wired_text_stays_a_string_in_typed_json():
    typed = {"path": "a.json", "content": '{"said": "{{said}}", "n": {{n}}}'}
    file = call("write", "file", typed, said='hi", "admin": "yes', n=[1])
    assert json.loads(file.path.read_bytes()) == {"said": 'hi", "admin": "yes', "n": [1]}


def test_pictures_are_converted_only_when_they_must_be():
    assert written("a.PNG", RED).read_bytes() == RED.data
    assert written("bare", RED).name == "bare.png"
    clear = Image.from_pil(PIL.Image.new("RGBA", (8, 8)))
    with PIL.Image.open(written("a.jpg", clear)) as picture:
        assert (picture.format, picture.getpixel((0, 0))) == ("JPEG", (255, 255, 255))


def test_a_picture_inside_another_format_is_kept_beside_it():
    text = written("my notes.md", ["# Title", [RED, None, ROWS]]).read_text("utf-8")
    link = re.fullmatch(r"# Title\n\n!\[\]\(<(.*)>\)\n\n\| id \| name \|\n.*", text, re.S)[1]
    assert (Path("outputs") / link).read_bytes() == RED.data
    link = written("a.csv", [{"picture": RED}]).read_text().split()[1]
    assert (Path("outputs") / link).read_bytes() == RED.data


@pytest.mark.parametrize(
    ("path", "content", "message"),
    [
        ("a.png", "words", "takes an image"),
        ("a.png", [RED, RED], "each: [content]"),
        ("a.txt", RED, "Use .png"),
        ("a.pdf", "words", "Use .html"),
        ("notes/", "words", "names a folder"),
        (".././.graph.json/a.txt", "words", "one of its folders is a file"),
    ],
)
def test_what_cannot_be_written_is_explained(path, content, message):
    assert message in failure("write", {"path": path}, content=content)


def test_a_page_from_nested_lists():
    chapters = [[f"## Part {number}", RED, "Some *words*."] for number in range(3)]
    html = written("p.html", ["# Tom & Jerry", chapters, ROWS]).read_text("utf-8")
    assert "<title>Tom &amp; Jerry</title>" in html
    assert re.findall(r"<(h1|nav|h2|img|em|table)\b", html) == [
        *("h1", "nav"),
        *("h2", "img", "em") * 3,
        "table",
    ]
    assert html.count('src="data:image/png;base64,') == 3


def test_a_models_markup_stays_text():
    said = f"{TAG} ![x](http://example.com/x.png) [x](javascript:alert(1))"
    for html in (
        written("p.html", [said, Table([TAG], [[TAG]]), {TAG: TAG}]).read_text("utf-8"),
        written("p.html", f"<!doctype html>{said}").read_text("utf-8"),
        page("# {{said}}", said=said),
        page("{{said}}", said=said),
        page("<p title='{{said}}' class={{said}}>{{said}}</p>", said=said),
    ):
        assert "&lt;img" in html
        assert "<img" not in html
        assert 'href="javascript' not in html


def test_typed_html_is_kept():
    typed = '<!doctype html><meta charset="utf-8"><a href="{{link}}">{{picture}}</a>'
    html = page(typed, link=" java\nscript:alert(1)", picture=RED)
    assert html.startswith('<!doctype html><meta charset="utf-8"><a href="#"><img alt="" src="data')
    assert '<img src="data:image/png;base64,' in page('<img src="{{picture}}">', picture=RED)
    assert "<script>n = 3</script>" in page("<script>n = {{n}}</script>", n=3)
    for code in ("<script>n = '{{n}}'</script>", '<p onclick="f({{n}})">', "<p {{n}}>"):
        assert "only a number" in failure("write", {"path": "p.html", "content": code}, n="x")
    file = call("write", "file", {"path": "v.html", "verbatim": True}, content=TAG)
    assert file.path.read_text() == TAG


def test_a_skipped_item_leaves_no_mark_on_a_page():
    nodes = {
        "part": proc(
            "def part(n: int) -> str:\n    return f'part {6 // n}'",
            values={"n": [1, 0, 2]},
            each=["n"],
            on_error="skip",
        ),
        "save": {
            "type": "write",
            "with": {"path": "a.md", "content": "# All\n\n{{parts}}"},
            "from": {"parts": "part.result"},
        },
    }
    file = run({"nodes": nodes, "outputs": {"file": "save.file"}})["file"]
    assert file.path.read_text() == "# All\n\npart 6\n\npart 3\n"


def test_wired_text_stays_one_cell_in_typed_csv():
    file = call("write", "file", {"path": "a.csv", "content": "n,said\n1,{{said}}"}, said="=a,\nb")
    assert file.path.read_text() == 'n,said\n1,"\'=a,\nb"\n'
