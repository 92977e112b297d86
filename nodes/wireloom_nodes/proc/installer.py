"""A worker script that builds one environment, so that Stop or a crash ends the install too."""

import subprocess
from pathlib import Path

import filelock
import uv


def handle(request: list[str], send: object) -> str:
    """Returns uv's complaint, or "" on success."""
    folder, python, base, metadata = Path(request[0]), *request[1:]
    script, ready = folder / "metadata.py", folder / "ready"
    folder.parent.mkdir(exist_ok=True)
    with filelock.FileLock(folder.with_suffix(".lock")):
        if ready.exists() and Path(python).exists():
            return ""
        if problem := _uv("venv", "--clear", "--no-project", "--python", base, str(folder)):
            return problem
        comments = "".join(f"# {line}\n" for line in metadata.splitlines())
        script.write_text(f"# /// script\n{comments}# ///\n", "utf-8")
        if problem := _uv(
            "pip", "install", "--compile-bytecode", "--python", python, "-r", str(script)
        ):
            return problem
        ready.touch()
    return ""


def _uv(*arguments: str) -> str:
    command = [uv.find_uv_bin(), "--quiet", "--color", "never", *arguments]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", check=False)
    return (
        (done.stderr.strip() or f"uv exited with code {done.returncode}") if done.returncode else ""
    )
