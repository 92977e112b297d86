"""Installed as a stranger would: into an empty environment, and used outside the checkout."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
SHIPPED = ("engine", "nodes", "editor", "graphs", "resources")
LOOK_AT_THE_EDITOR = """
import json, os, wireloom, wireloom_editor
from PySide6.QtWidgets import QApplication, QGraphicsView, QToolButton
from wireloom.catalog import examples, installed

window = wireloom_editor.open()
QApplication.processEvents()
drawn = lambda icon: len(set(bytes(icon.pixmap(32).toImage().constBits()))) > 2
icons = [button.icon() for button in window.findChildren(QToolButton)]
print(json.dumps({
    "from": wireloom.__file__,
    "cards": len(window.findChild(QGraphicsView, "canvas").scene().items()),
    "logo": drawn(window.windowIcon()),
    "icons": sum(drawn(icon) for icon in icons if not icon.isNull()),
    "examples": sorted(examples()),
    "broken": installed().broken,
}), flush=True)
os._exit(0)
"""


def call(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def sources(tmp_path_factory):
    """A wheel and a git repository of the working tree."""
    clone = tmp_path_factory.mktemp("clone")
    for name in SHIPPED:
        shutil.copytree(ROOT / name, clone / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, clone)
    author = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
    for words in (["init"], ["add", "."], [*author, "commit", "--no-gpg-sign", "-m", "all"]):
        call("git", *words, cwd=clone)
    call(sys.executable, "-m", "hatchling", "build", "--target", "wheel", cwd=clone)
    return {"wheel": next(clone.glob("dist/*.whl")), "git": f"git+{clone.as_uri()}"}


@pytest.fixture(scope="module")
def python(tmp_path_factory):
    """One environment for all four, so that the libraries are fetched once."""
    folder = tmp_path_factory.mktemp("environment")
    call(sys.executable, "-m", "venv", "--without-pip", folder)
    yield folder / "bin/python"
    shutil.rmtree(folder)


@pytest.mark.timeout(900)
@pytest.mark.parametrize("source", ["wheel", "git"])
@pytest.mark.parametrize("installer", ["uv", "pip"])
def test_the_editor_opens_and_the_starter_runs(installer, source, sources, python, ollama):
    uv = [sys.executable, "-m", "uv", "pip"]
    call(*uv, "uninstall", "--python", python, "wireloom")
    if installer == "uv":
        call(*uv, "install", "--python", python, sources[source])
    else:
        call(sys.executable, "-m", "pip", "--python", python, "install", sources[source])

    seen = json.loads(call(python, "-c", LOOK_AT_THE_EDITOR))
    assert Path(seen["from"]).is_relative_to(python.parents[1])
    assert seen["cards"] >= 2
    assert seen["logo"]
    assert seen["icons"] >= 3
    assert seen["examples"] == sorted(path.stem for path in ROOT.glob("graphs/*.yaml"))
    assert seen["broken"] == {}

    ollama.say("They are content.")
    outputs = json.loads(call(python.with_name("wireloom"), "run", "starter", "--json"))
    assert outputs == {"answer": "They are content.", "words": 3}
