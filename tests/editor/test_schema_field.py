"""Building a schema from a list of fields."""

from support.editor import texts
from wireloom.schemas import read_schema
from wireloom_editor.schema.rows import Row, field_ports, rows_of, written


def extracting(schema=None):
    values = {"prompt": "Where?"} | ({"schema": schema} if schema else {})
    return {"nodes": {"find": {"type": "llm", "with": values}}}


def schema_of(editor):
    return editor.graph.nodes["find"].values.get("schema")


def test_fields_are_added_by_keyboard_and_become_ports(open_editor):
    editor = open_editor(extracting())
    editor.select("find")
    editor.click("Add field")
    editor.type("city\nsky")
    editor.pick("Type of field 2", "choice")
    editor.fill("Choices of field 2", "sun, rain")
    assert schema_of(editor) == {"city": "text", "sky": ["sun", "rain"]}
    editor.click("Name of field 1")
    editor.press("Tab", "Down", "Tab")
    editor.type("Its number")
    city = read_schema(schema_of(editor))["properties"]["city"]
    assert city == {"type": "integer", "description": "Its number"}
    ports = field_ports(editor.document.describe("find"))
    assert {name: str(port.type) for name, port in ports.items()} == {"city": "int", "sky": "text"}
    assert "data.sky" in editor.canvas.board.cards["find"].face.outputs
    editor.click("Remove field 1")
    assert schema_of(editor) == {"sky": ["sun", "rain"]}
    editor.press("Ctrl+Z")
    assert editor.find("Name of field 1").text() == "city"


def test_what_fields_cannot_say_stays_json_and_is_checked(open_editor):
    bounded = {"type": "object", "properties": {"n": {"type": "integer", "minimum": 1}}}
    editor = open_editor(extracting(bounded))
    editor.select("find")
    assert '"minimum": 1' in editor.find("JSON Schema").text()
    editor.fill("JSON Schema", "n: itn")
    assert "Did you mean 'int'?" in texts(editor.tab.inspector)
    editor.fill("JSON Schema", "n: int")
    editor.click("Edit as fields")
    assert editor.find("Type of field 1").currentText() == "int"


def test_fields_named_like_keywords_come_back_as_they_were():
    rows = [Row("enum", "choice", "", ("a", "b")), Row("type", "list of int")]
    assert rows_of(written(rows)) == rows
