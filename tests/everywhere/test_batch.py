"""`wireloom batch` on this machine."""

import contextlib
import csv
import json
import random
import re
import subprocess
import threading
import tracemalloc
from pathlib import Path

import openpyxl
import PIL.Image
import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.graphs import WIRELOOM, proc, write
from support.servers import Status
from wireloom import history
from wireloom.batch import Batch, BatchOptions
from wireloom.batch.columns import Columns
from wireloom.cli import main
from wireloom.errors import InputError, WireloomError
from wireloom.graph import Graph
from wireloom.plan import plan_file, plan_graph
from wireloom.runtime import shared_runtime

GREET = """
inputs:
  name: text
  greeting: {type: text, default: Hello}
nodes:
  say:
    type: template
    with: {template: "{{greeting}} {{name}}"}
    from: {name: inputs.name, greeting: inputs.greeting}
outputs: {said: say.text}
"""
ASK = """
inputs: {name: text}
nodes:
  first: {type: llm, with: {prompt: "one {{name}}"}, from: {name: inputs.name}}
  second: {type: llm, with: {prompt: "two {{name}}"}, from: {name: inputs.name}, after: [first]}
outputs: {said: second.text}
"""


def passing(kind, **spec):
    return {"inputs": {"value": {"type": kind, **spec}}, "outputs": {"got": "inputs.value"}}


@pytest.fixture
def batch(capsys):
    """Runs the command. Gives its exit code and what it said."""

    def run(graph, rows, *words, output="out.csv", name="rows.csv"):
        if rows is not None:
            Path(name).write_bytes(rows if isinstance(rows, bytes) else rows.encode())
        code = main(["batch", str(write(graph)), name, "-o", output, *words])
        return code, capsys.readouterr().err

    return run


def table(name="out.csv"):
    with Path(name).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


def lines(name="out.jsonl"):
    return [json.loads(line) for line in Path(name).read_text("utf-8").splitlines()]


def test_own_cells_come_back_unchanged_and_outputs_cannot_become_formulas(batch):
    own = [["007", "=1+1"], ["+44 20 7946", "'=kept"], ["1.10", "two\r\nlines"], ["", " 日本 "]]
    with Path("rows.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([["id", "Name"], *own])
    assert batch(GREET, None, "greeting==")[0] == 0
    said = ["'= =1+1", "'= =kept", "'= two\r\nlines", "'=  日本 "]
    assert table() == [
        ["id", "Name", "said", "error"],
        *([*cells, text, ""] for cells, text in zip(own, said, strict=True)),
    ]
    assert not Path("out.progress").exists()
    assert history.runs() == []


def test_any_cells_survive(batch):
    pick = random.Random(8)
    letters = "a0 ,;\t\"'=-\n\r\\é😀"
    own = [
        [str(n), "x" + "".join(pick.choices(letters, k=pick.randrange(9))), pick.choice(letters)]
        for n in range(300)
    ]
    with Path("rows.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([["n", "name", "other"], *own])
    assert batch(GREET, None)[0] == 0
    assert [row[:3] for row in table()[1:]] == own


def test_rows_keep_their_order_when_they_finish_in_reverse(batch, ollama):
    gates = [threading.Event() for _ in range(3)]

    def answer(body):
        step, number = body["messages"][-1]["content"].split()
        if step == "two":
            gates[int(number) - 1].set()
        return [gates[int(number)], number] if step == "one" and number != "2" else number

    ollama.answer = answer
    assert batch(ASK, "name\n0\n1\n2\n")[0] == 0
    assert [prompt for prompt in ollama.prompts if "two" in prompt] == ["two 2", "two 1", "two 0"]
    assert table()[1:] == [[str(n), str(n), ""] for n in range(3)]


def test_a_failed_row_has_its_error_and_only_its_failed_step_runs_again(batch, ollama):
    ollama.answer = lambda body: (
        Status(500, "out of memory") if body["messages"][-1]["content"] == "two b" else "fine"
    )
    code, said = batch(ASK, "name\na\nb\na\n")
    assert (code, "row 2: node 'second'" in said) == (1, True)
    assert [row[1] for row in table()[1:]] == ["fine", "", "fine"]
    assert ["out of memory" in row[2] for row in table()[1:]] == [False, True, False]

    ollama.requests.clear()
    ollama.answer = lambda body: "mended"
    assert batch(ASK, "name\nnew\na\nb\na\n")[0] == 0
    assert sorted(ollama.prompts) == ["one new", "two b", "two new"]
    assert [row[1] for row in table()[1:]] == ["mended", "fine", "mended", "fine"]


def test_rows_from_another_version_of_the_graph_are_never_mixed_in_unasked(batch):
    rows, edited = "value\n1\nx\n", {**passing("int"), "outputs": {"got": ["inputs.value"]}}
    assert batch(passing("int"), rows)[0] == 1
    assert batch({**passing("int"), "layout": {"inputs.value": [5, 5]}}, rows)[0] == 1
    code, said = batch(edited, rows)
    assert (code, "--restart" in said) == (2, True)
    batch(edited, rows, "--edited")
    assert table()[1][1] == "1"
    batch(edited, rows, "--restart")
    assert table()[1][1] == "[1]"


@pytest.mark.parametrize("ending", ["kill", "terminate"])
def test_after_a_kill_only_the_steps_in_flight_are_redone(batch, ollama, ending):
    gate = threading.Event()
    ollama.answer = lambda body: (
        [gate, "late"] if body["messages"][-1]["content"] == "two 5" else "ok"
    )
    Path("rows.csv").write_text("name\n" + "".join(f"{n}\n" for n in range(9)))
    command = [*WIRELOOM, "batch", write(ASK), "rows.csv", "-o", "out.csv", "--jobs", "1"]
    with subprocess.Popen(command, stdin=subprocess.DEVNULL) as process:
        ollama.wait_until(lambda: "two 5" in ollama.prompts, 120)
        code, said = batch(ASK, None)
        assert (code, "Another batch is using" in said) == (2, True)
        getattr(process, ending)()
    if process.returncode == 130:
        assert [row[2] for row in table()[1:]] == [""] * 5 + ["not run yet"] * 4
    gate.set()
    assert batch(ASK, None)[0] == 0
    assert sorted(ollama.prompts) == sorted(
        ["two 5", *(f"{step} {n}" for n in range(9) for step in ("one", "two"))]
    )
    assert [row[0] for row in table()[1:]] == list("012345678")


def test_the_input_is_never_overwritten(batch):
    Path("rows.csv").write_text("name\nAnn\n")
    Path("link.csv").hardlink_to("rows.csv")
    for output in ("rows.csv", "./rows.csv", "link.csv"):
        code, said = batch(GREET, None, output=output)
        assert (code, "holds the rows" in said) == (2, True)
    assert Path("rows.csv").read_text() == "name\nAnn\n"


def test_excel_in_and_out(batch):
    book = openpyxl.Workbook()
    for row in (["Customers"], [], ["zip", "NAME", "count"], [7, "Ann", 2.5], ["=A1", 12, True]):
        book.active.append(row)
    book.active["A4"].number_format = "00000"
    book.active["A5"].data_type = "s"
    book.save("rows.xlsx")
    assert batch(GREET, None, name="rows.xlsx", output="out.xlsx")[0] == 0
    sheet = openpyxl.load_workbook("out.xlsx").active
    assert list(sheet.values) == [
        ("zip", "NAME", "count", "said", "error"),
        ("00007", "Ann", 2.5, "Hello Ann", None),
        ("=A1", 12, True, "Hello 12", None),
    ]
    assert sheet["A3"].data_type == "s"


def test_json_lines_keep_their_own_keys_and_types(batch):
    own = [{"value": {"a": [1]}, "id": 2**60 + 1}, {"value": "[1]", "later": None}]
    rows = "\n\n".join(map(json.dumps, own))
    assert batch(passing("json"), rows, name="rows.jsonl", output="out.jsonl")[0] == 0
    assert lines() == [one | {"got": one["value"], "error": None} for one in own]


@pytest.mark.parametrize(
    ("kind", "cells", "expected"),
    [
        ("int", ["007", " 12 ", "1 000", "2.0"], [7, 12, 1000, 2]),
        ("int", ["1.000", "1,000"], [None, None]),
        ("int", ["1,000", "2,500,000"], [1000, 2_500_000]),
        ("float", ["(3.5)", "2-", "１２．５", "5²"], [-3.5, -2, 12.5, None]),
        ("float", ["1.234", "3"], [1.234, 3]),
        ("float", ["1.234", "3,5", "−1.000,25"], [1234, 3.5, -1000.25]),
        ("float", ["1,234", "abc"], [None, None]),
        ("bool", ["TRUE", "no", "maybe"], [True, False, None]),
        ("list of int", ["[1, 2]", "3"], [[1, 2], [3]]),
    ],
)
def test_cells_are_read_by_their_input_s_type_or_refused(batch, kind, cells, expected):
    batch(passing(kind), "value;n\n" + "".join(f"{one};1\n" for one in cells), output="out.jsonl")
    assert [row["got"] for row in lines()] == expected
    assert [bool(row["error"]) for row in lines()] == [one is None for one in expected]


def test_defaults_and_clashing_names_are_pointed_out(batch):
    _, said = batch(GREET, "name,greetings,said,error\nAnn,Hi,x,y\n")
    assert "No column is named 'greeting', so it has its default. Did you mean 'greetings'?" in said
    assert table()[0][2:] == ["said", "error", "said_2", "error_2"]
    _, said = batch(GREET, "name,greetings\nAnn,Hi\nBob,\n", "--column", "greeting=Greetings")
    assert "'greeting' is empty in 1 row" in said
    assert [row[2] for row in table()[1:]] == ["Hi Ann", "Hello Bob"]


@pytest.mark.parametrize(
    ("graph", "rows", "words", "message"),
    [
        (GREET, "nme,x\nAnn,1\n", [], "Did you mean 'nme'? Match one with --column name=HEADER"),
        (GREET, "Name,NAME\na,b\n", [], "2 columns are named 'name'"),
        (GREET, 'name,x\na,1\n"b,2\n', [], "row 3 has a quote that is never closed"),
        (GREET, "", [], "rows.csv: it is empty"),
        (GREET, "name\na\n", ["tone=x"], "no input 'tone'"),
        (passing("text", default=""), "a,b\n1,2\n", [], "all rows would run alike"),
    ],
)
def test_a_fault_in_the_rows_stops_it_before_any_runs(batch, graph, rows, words, message):
    Path("out.csv").write_text("earlier")
    code, said = batch(graph, rows, *words)
    assert (code, message in said) == (2, True), said
    assert Path("out.csv").read_text() == "earlier"
    assert not Path("out.progress").exists()


def test_pictures_are_read_beside_the_rows_and_saved_by_row(batch):
    Path("data").mkdir()
    PIL.Image.new("RGB", (3, 2)).save("data/a.png")
    code, _ = batch(passing("image"), "value\ngone.png\na.png\n", name="data/rows.csv")
    gone, found = table()[1:]
    assert (code, "there is no file" in gone[2]) == (1, True)
    assert Path(found[1]) == Path("outputs", "got-2.png")
    assert Path(found[1]).read_bytes() == Path("data/a.png").read_bytes()


def test_a_question_fails_its_row_instead_of_hanging(batch):
    nodes = {"sure": {"type": "ask", "from": {"prompt": "inputs.value"}}}
    graph = passing("text") | {"nodes": nodes, "outputs": {"got": "sure.text"}}
    assert batch(graph, "value\nReally?\n")[0] == 1
    assert "asks a person, and a batch has nobody to answer: Really?" in table()[1][2]


def test_results_outlive_an_output_that_cannot_be_written(batch):
    code = "def long(value: int) -> str:\n    open('ran', 'a').write('x')\n    return 'a' * value"
    nodes = {"long": proc(code, wires={"value": "inputs.value"})}
    graph = passing("int") | {"nodes": nodes, "outputs": {"got": "long.result"}}
    code, said = batch(graph, "value\n40000\n", output="out.xlsx")
    assert (code, "Write a .csv file instead" in said) == (2, True)
    assert batch(graph, None)[0] == 0
    assert (len(table()[1][1]), Path("ran").read_text()) == (40000, "x")


def test_memory_does_not_grow_with_the_rows():
    def peak(count):
        with Path("rows.csv").open("w") as file:
            file.writelines(["name,notes\n", *(f"{n},{'x' * 10_000}\n" for n in range(count))])
        tracemalloc.start()
        try:
            with Batch(plan, Path("rows.csv"), Path("out.csv"), BatchOptions()) as batch:
                batch.run(shared_runtime())
                batch.write()
            assert (batch.done, batch.failed) == (count, 0)
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    plan = plan_file(write(GREET))
    peak(1)
    assert peak(900) < peak(450) + 2_000_000  # the 450 more rows hold 4.5 MB


def test_another_file_in_the_place_of_the_progress_is_left_alone():
    Path("rows.csv").write_text("name\nAnn\n")
    Path("out.progress").write_text("my notes " * 100)
    with pytest.raises(WireloomError, match="Move it aside"):
        Batch(plan_file(write(GREET)), Path("rows.csv"), Path("out.csv"), BatchOptions())
    assert Path("out.progress").read_text() == "my notes " * 100


@given(st.text("0123456789.,-+e '", max_size=9))
def test_a_number_is_never_read_with_other_digits_than_were_typed(cell):
    graph = Graph(inputs={"value": {"type": "float"}})
    plan = plan_graph(graph, Path.cwd())
    columns = Columns(plan, ["value"], {}, {}, Path(), typed=False, guarded=False)
    columns.survey([cell])
    with contextlib.suppress(InputError):
        inputs = columns.inputs([cell])
        plan.accept(inputs)
        assert re.sub(r"\D", "", inputs["value"]) == re.sub(r"\D", "", cell)
