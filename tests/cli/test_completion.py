import os
import shlex
import subprocess
import sys
from pathlib import Path

import pytest


def after_tab(line):
    """What bash itself offers, with the printed script loaded."""
    script = f"""
        eval "$(wireloom completion bash)"
        COMP_LINE={shlex.quote(line)} COMP_POINT={len(line)}
        $(complete -p wireloom | sed 's/.*-F \\([^ ]*\\).*/\\1/') wireloom
        printf '%s\\n' "${{COMPREPLY[@]}}"
    """
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        ["bash", "-c", script], env={**os.environ, "PATH": path}, capture_output=True, text=True
    )
    return done.stdout.split()


@pytest.mark.parametrize(
    ("line", "offered"),
    [
        ("wireloom res", ["resume"]),
        ("wireloom run sta", ["starter", "stairs.yaml"]),
        ("wireloom run starter q", ["question="]),
        ("wireloom run starter --js", ["--json"]),
        ("wireloom nodes templ", ["template"]),
    ],
)
def test_tab_completes(line, offered):
    Path("stairs.yaml").touch()
    Path("stamp.txt").touch()
    assert after_tab(line) == offered
