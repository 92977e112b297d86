"""The manual's examples work, its links lead somewhere, and its generated page is current.

A block whose first line is a comment with a file's name is saved under that name. Each whole graph
must pass `check`. In a `console` block, each `$ command` must print the lines below it.
"""

import dataclasses
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from support.graphs import cli, faults
from wireloom.settings import Limits

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)


def blocks(page):
    tokens = MarkdownIt().parse(page.read_text("utf-8"))
    return [(token.info, token.content) for token in tokens if token.type == "fence"]


def printed_by(command):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    return subprocess.run(
        ["bash", "-c", command],
        env={**os.environ, "PATH": path},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
    ).stdout


def has_examples(page):
    return any(kind == "console" or "wireloom: 1\n" in text for kind, text in blocks(page))


@pytest.mark.parametrize("page", list(filter(has_examples, PAGES)), ids=lambda page: page.stem)
def test_the_examples_work(page):
    commands = [text for kind, text in blocks(page) if kind == "console"]
    for kind, text in blocks(page):
        named = re.match(r"# ([\w/-]+\.\w+)\n", text)
        path = Path(named[1] if named else "example.yaml").absolute()
        path.parent.mkdir(exist_ok=True)
        path.write_text(text, "utf-8")
        shown_faulty = any(f"check {path.name}" in session for session in commands)
        if kind == "yaml" and re.search("^wireloom: 1$", text, re.M) and not shown_faulty:
            assert faults(path) == []
        if kind == "console":
            for command, expected in re.findall(r"^\$ (.*)\n((?:[^$].*\n|\n)*)", text, re.M):
                assert printed_by(command) == expected


@each_page
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", page.read_text("utf-8")):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text("utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text("utf-8")
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []


def test_the_node_reference_is_current():
    """To mend this: wireloom nodes --markdown > docs/nodes.md"""
    assert cli("nodes", "--markdown").stdout == (ROOT / "docs/nodes.md").read_text("utf-8")


def test_every_limit_is_listed():
    listed = re.findall(r"^\| `(\w+)`", (ROOT / "docs/limits.md").read_text("utf-8"), re.M)
    assert sorted(listed) == sorted(limit.name for limit in dataclasses.fields(Limits))
