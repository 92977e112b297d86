"""The `wireloom` command. A command is a module with a docstring, `arguments` and `main`."""

import argparse
import importlib
import io
import os
import sys
from collections.abc import Callable

from wireloom.errors import WireloomError, suggest

DONE, FAILED, BAD_USE, STOPPED = 0, 1, 2, 130

_BUILT_IN = (
    "run", "check", "resume", "runs", "export", "add", "new", "approve", "import", "batch", "test",
    "serve", "mcp", "nodes", "connections", "install", "doctor", "completion",
)  # fmt: skip
_DEFAULT = "edit"


def _commands(wanted: str) -> dict[str, str]:
    """Each command's module. Only the wanted one is imported if it is known, to start quickly."""
    commands = {name: f"{__name__}.{name}" for name in _BUILT_IN}
    if wanted not in commands:
        from importlib.metadata import entry_points

        commands = {
            one.name: one.module for one in entry_points(group="wireloom.commands")
        } | commands
    return {wanted: commands[wanted]} if wanted in commands else commands


def _dispatch(words: list[str]) -> int:
    name, *rest = words or [_DEFAULT]
    commands = _commands(name)
    if name in commands:
        command = importlib.import_module(commands[name])
        parser = argparse.ArgumentParser(
            f"wireloom {name}", description=command.__doc__, conflict_handler="resolve"
        )
        command.arguments(parser)
        return int(command.main(parser.parse_intermixed_args(rest)))
    if name == "--version":
        from importlib.metadata import version

        print("wireloom", version("wireloom"))
        return DONE
    if name not in ("-h", "--help", "help"):
        hint = f" Try `wireloom run {name}` or `wireloom edit {name}`." if "." in name else ""
        raise WireloomError(
            f"There is no command '{name}'.{hint or suggest(name, commands, 'There are')}"
        )
    print("usage: wireloom [COMMAND] ...\n\nWith no command, it opens the editor.\n")
    for name, module in commands.items():
        print(f"  {name:<13}{str(importlib.import_module(module).__doc__).splitlines()[0]}")
    print("\n`wireloom COMMAND --help` says more.")
    return DONE


def main(words: list[str] | None = None) -> int:
    if words is None and sys.getfilesystemencoding() != "utf-8" and os.name == "posix":
        # Paths and arguments must mean the same under every locale.
        os.execv(sys.executable, [sys.executable, "-X", "utf8", "-m", "wireloom", *sys.argv[1:]])
    if "_ARGCOMPLETE" in os.environ:
        from wireloom.cli.completion import complete

        complete(_commands(""))
    return reported(lambda: _dispatch(sys.argv[1:] if words is None else words))


def reported(command: Callable[[], int]) -> int:
    """Run it, and turn a user's mistake into a message and an exit code."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    try:
        return command()
    except WireloomError as error:
        print(error, file=sys.stderr)
        return BAD_USE
    except KeyboardInterrupt:
        return STOPPED
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return DONE
    except OSError as error:
        print(f"{error.filename or 'wireloom'}: {error.strerror or error}.", file=sys.stderr)
        return FAILED
