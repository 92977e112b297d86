"""The packs in docs/packs.md, built and installed as that page says."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from support.graphs import cli, write
from wireloom import catalog

PAGE = Path(__file__).parents[2] / "docs/packs.md"
GRAPH = """
    nodes:
      back: {type: rhymes.reverse, with: {text: stressed}}
    outputs: {text: back.result}
"""


@pytest.fixture
def site(monkeypatch):
    """A folder that counts as part of the environment."""
    for name, text in re.findall(r"```\w+\n# (\S+)\n(.*?)```", PAGE.read_text("utf-8"), re.S):
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(text)
    folder = Path("site").absolute()
    monkeypatch.setenv("PYTHONPATH", str(folder), prepend=os.pathsep)
    monkeypatch.syspath_prepend(folder)
    catalog.installed.cache_clear()
    yield folder
    catalog.installed.cache_clear()


def register(site, name, target):
    (site / f"{name}-1.dist-info").mkdir(parents=True)
    (site / f"{name}-1.dist-info/METADATA").write_text(f"Name: {name}\nVersion: 1\n")
    (site / f"{name}-1.dist-info/entry_points.txt").write_text(
        f"[wireloom.packs]\n{name} = {target}\n"
    )


def test_an_installed_pack_appears_in_check_nodes_and_the_palette(site, open_editor):
    graph = write(GRAPH)
    assert "The pack 'rhymes' is not installed" in cli("check", graph).stderr
    install = ["install", "--no-build-isolation", "--no-index", "--target", site, "./rhymes"]
    subprocess.run([sys.executable, "-m", "pip", *install], check=True, capture_output=True)
    assert cli("check", graph).returncode == 0
    assert re.search(r"rhymes\.reverse +Turn a text around\.", cli("nodes").stdout)
    assert cli("run", graph).stdout == "desserts\n"

    sys.path_importer_cache.pop(str(site), None)
    editor = open_editor(write({"nodes": {}}))
    editor.fill("Search nodes", "reverse")
    editor.press("Return")
    assert [node.type for node in editor.graph.nodes.values()] == ["rhymes.reverse"]


def test_a_pack_makes_its_own_steps_beside_one_that_is_broken(site):
    register(site, "dice", "dice:pack")
    register(site, "lost", "nowhere:pack")
    Path("dice.py").rename(site / "dice.py")
    nodes = {"roll": {"type": "dice.roll", "with": {"dice": 50}}}
    done = cli("run", write({"nodes": nodes, "outputs": {"total": "roll.result"}}), "--json")
    assert 50 < int(re.search(r"\d+", done.stdout)[0]) < 300
    assert "'lost' could not be loaded: ModuleNotFoundError" in cli("nodes").stderr
