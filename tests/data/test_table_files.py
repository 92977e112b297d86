import datetime
import io
import re
import zipfile
from pathlib import Path

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support.one_node import call, failure
from wireloom.settings import Limits
from wireloom.tables.files import collect, encode_table, open_table
from wireloom.values import Table

PEOPLE = Table(["id", "name", "score"], [["007", "Lee, Ann", "1,5"], ["8", "Bob", ""]])


def csv(text, **settings):
    Path("t.csv").write_bytes(text.encode())
    return {"path": "t.csv", **settings}


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save("t.xlsx")
    return book


@pytest.mark.parametrize(
    "text",
    [
        'id,name,score\n007,"Lee, Ann","1,5"\n8,Bob,\n',
        "\ufeffid;name;score\r\n007;Lee, Ann;1,5\r\n8;Bob;",
        "id\tname \tscore\r007\tLee, Ann\t1,5\r8\tBob\r",
        'id, name, score\n007, "Lee, Ann", "1,5"\n8, Bob, \n',
        "sep=;\nid;name;score\n007;Lee, Ann;1,5\n8;Bob;\n",
        "Club report, 2024\n\nid;name;score\n007;Lee, Ann;1,5\n  \n8;Bob;\n;;\n",
        "Club report;;\nid;name;score\n007;Lee, Ann;1,5\n8;Bob;\n",
        "# Exported: today\n# Source: club\nid;name;score\n007;Lee, Ann;1,5\n8;Bob;\n",
        ";id;name;score;\n;007;Lee, Ann;1,5;\n;8;Bob;;\n",
        "```csv\nid;name;score\n007;Lee, Ann;1,5\n8;Bob;\n```",
    ],
)
def test_a_csv_file_as_people_save_it(text):
    assert call("read_table", "rows", csv(text)) == PEOPLE


def test_one_column_is_not_cut_at_its_punctuation():
    lines = ["A night train", "Cats, and dogs", "Rain; then sun", '"Why?" she said']
    lines += [f"Take {number}, please" for number in range(9)]
    table = call("read_table", "rows", csv("\n".join(["topic", *lines])))
    assert table == Table(["topic"], [[line] for line in lines])


def test_what_is_ambiguous_is_asked_about_and_can_be_settled():
    prose = "topic\nCats, and dogs\nSun, then rain\n"
    assert "set `separator` to none" in failure("read_table", csv(prose))
    assert len(call("read_table", "rows", csv(prose, separator="none"))) == 2
    grouped = "Who,,Marks\nid,name,score\n1,Ann,5\n"
    assert "row 1 or in row 2" in failure("read_table", csv(grouped))
    assert call("read_table", "rows", csv(grouped, header_row=2)).columns == PEOPLE.columns
    bare = call("read_table", "rows", csv("1,2\n3,4\n", header_row=0))
    assert bare == Table(["column_1", "column_2"], [["1", "2"], ["3", "4"]])


def test_an_unnamed_index_column_is_kept():
    table = call("read_table", "rows", csv(",name\n0,Ann\n1,Bob\n"))
    assert table == Table(["column_1", "name"], [["0", "Ann"], ["1", "Bob"]])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,b\n1,2\n3,x,y\n5,6\n", "row 3 has a cell, 'y'"),
        ('a,b\n1,"open\n3,4\n', "row 2 has a quote that is never closed"),
        ("", "it is empty"),
    ],
)
def test_a_broken_csv_file_loses_no_cell_in_silence(text, message):
    assert message in failure("read_table", csv(text))


def test_workbook_cells_are_what_excel_shows():
    header = ["text", "padded", "whole", "part", "day", "moment", "truth", "empty"]
    day, moment = datetime.date(2024, 1, 5), datetime.datetime(2024, 1, 5, 9, 30)
    row = ["007", 501, 3.0, 1.5, day, moment, True, None]
    book = workbook(Data=[["Report"], [], [None, *header], [None, *row]])
    book["Data"]["C4"].number_format = "00000"
    book.save("t.xlsx")
    expected = ["007", "00501", 3, 1.5, "2024-01-05", "2024-01-05 09:30:00", True, ""]
    assert call("read_table", "rows", {"path": "t.xlsx"}) == Table(header, [expected])


def test_choosing_a_sheet():
    workbook(Notes=[["Exported today"]], Data=[["a", "b"], [1, 2]])
    assert "one of Notes, Data" in failure("read_table", {"path": "t.xlsx"})
    assert "Did you mean 'Data'" in failure("read_table", {"path": "t.xlsx", "sheet": "Dta"})
    for sheet in ("data", 2):
        assert call("read_table", "rows", {"path": "t.xlsx", "sheet": sheet}).rows == [[1, 2]]
    Path("t.xlsx").write_bytes(Path("t.xlsx").read_bytes()[:900])
    assert "damaged" in failure("read_table", {"path": "t.xlsx"})


def test_written_cells_are_never_formulas():
    cells = ["=1+1", "@SUM(A1)", "-2+3", "-5", "007", "http://example.com", "<r>&</r>"]
    table = Table(["=name"], [[cell] for cell in cells])
    lines = call("write", "file", {"path": "t.csv"}, content=table).path.read_text().splitlines()
    assert lines == ["'=name", "'=1+1", "'@SUM(A1)", "'-2+3", *cells[3:]]
    sheet = openpyxl.load_workbook(call("write", "file", {"path": "t.xlsx"}, content=table)).active
    written = [(cell.value, cell.data_type, cell.hyperlink) for cell in sheet["A"]]
    assert written == [(cell, "s", None) for cell in ["=name", *cells]]


def test_a_workbook_keeps_long_numbers_and_refuses_to_cut_text():
    file = call("write", "file", {"path": "t.xlsx"}, content=[{"seed": 9007199254740993, "n": 2}])
    assert call("read_table", "rows", path=file).rows == [["9007199254740993", 2]]
    assert "Excel holds 32,767" in failure("write", {"path": "t.xlsx"}, content=["x" * 40_000])


CELL = st.text("ab07 ,;|\t\n\"'=-@#é日", max_size=8)


@settings(max_examples=60)
@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".xlsx"])
@given(rows=st.lists(st.tuples(CELL.filter(str.strip), CELL).map(list), max_size=5))
def test_a_table_comes_back_as_it_was_written(suffix, rows):
    table, path = Table(["id", "text"], rows), Path(f"t{suffix}")
    path.write_bytes(encode_table(table, suffix))
    assert collect(open_table(path, Limits()), Limits()).rows == rows


def test_a_workbook_holds_no_clock_so_that_resume_knows_its_own_file():
    archive = zipfile.ZipFile(io.BytesIO(encode_table(PEOPLE, ".xlsx")))
    assert {part.date_time[0] for part in archive.infolist()} == {1980}
    assert re.findall(rb">(\d{4})-", archive.read("docProps/core.xml")) == [b"2000", b"2000"]
