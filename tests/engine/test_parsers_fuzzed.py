from pathlib import Path

from hypothesis import example, given
from hypothesis import strategies as st

from wireloom.errors import WireloomError
from wireloom.formats import parse_graph
from wireloom.graph import Ref, placeholders
from wireloom.settings import Limits
from wireloom.values import Table


def strings_of(*pieces):
    return st.lists(st.sampled_from(pieces), max_size=12).map("".join)


templates = strings_of("{{", "}}", "{", "}", "\\", " ", "a", "b.c", "1", "é", "\n", "{{a}}")


@given(templates, templates)
def test_what_fills_a_placeholder_is_never_read_again(template, wired):
    names = placeholders.names_in(template)
    marked = placeholders.fill(template, dict.fromkeys(names, "\0"))
    filled = placeholders.fill(template, dict.fromkeys(names, wired))
    assert filled == marked.replace("\0", wired)
    assert placeholders.compose(template, dict.fromkeys(names, wired)) == filled


@given(templates)
def test_any_text_can_be_escaped(text):
    escaped = text.replace("{{", "\\{{")
    assert (placeholders.names_in(escaped), placeholders.fill(escaped, {})) == ([], text)


@given(strings_of(".", ".", "a", "rows", "0", "-", "1", "٣", "²", " ", "9" * 5000))
@example("a." + "9" * 5000)
def test_a_reference_is_followed_or_explained(path):
    ref = Ref.parse(f"node.port.{path}")
    assert Ref.parse(str(ref)) == ref
    try:
        ref.follow({"a": [{"a": None}, {"a": [1]}], "rows": Table(["a"], [[1]]), "0": "text"})
    except WireloomError as error:
        assert str(ref) in str(error)


@given(
    strings_of(
        *("a", ": ", "- ", "\n", "\n  ", "[", "]", "{", "}", ",", '"', "'", "|", "&a ", "*a", "<<"),
        *("? ", "!!set ", "---", "#", "\t", "\0", "\\u", "nodes:", "with:", "1e999", "\u2028"),
    ),
    st.sampled_from([("g.yaml", "wireloom: 1\n"), ("g.json", '{"wireloom": 1, "nodes": ')]),
)
def test_any_text_is_a_graph_or_a_fault_that_names_the_file(text, start):
    try:
        file = parse_graph(start[1] + text, Path(start[0]), Limits())
        assert all(fault.line for fault in file.locate(file.faults))
    except WireloomError as error:
        assert str(error).startswith(start[0])
