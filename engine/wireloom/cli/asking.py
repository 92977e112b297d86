"""Putting a run's questions to the person at the terminal."""

import concurrent.futures
import contextlib
import sys
import threading
from typing import Any

from wireloom.cli.progress import printable
from wireloom.errors import InputError
from wireloom.events import Asked
from wireloom.questions import choices_of, form_of
from wireloom.runtime import Run
from wireloom.values import to_text

_EDIT = "e"


def read_line() -> str:
    """Unbuffered, because exit would wait for the lock of a buffered read that is under way."""
    with contextlib.suppress(OSError), open(0, "rb", buffering=0, closefd=False) as source:
        return source.readline().decode(errors="replace")
    return ""


def _wording(question: Asked) -> str:
    lines, form, default = [f"\n{question.at} asks:", question.prompt], form_of(question), ""
    lines += [f"  {n}. {to_text(one)}" for n, one in enumerate(choices_of(question), 1)]
    if form == "draft":
        edit = f", or {_EDIT} to edit it" if sys.stdin.isatty() else ""
        lines += ["---", to_text(question.default), "---"]
        lines.append(f"Press Enter to keep this draft. Or type what replaces it{edit}.")
    elif question.default is not None:
        truth = "yes" if question.default else "no"
        default = f" [{truth if form == 'yes or no' else to_text(question.default)}]"
    if form == "data":
        lines.append(f"Answer on one line, with JSON that fits {to_text(question.schema)}")
    lines.append(f"{'yes or no' if form == 'yes or no' else ''}{default}> ".lstrip())
    return printable("\n".join(lines))


class Asker:
    """Answers are lines of standard input. At its end, the run is parked."""

    def __init__(self, run: Run) -> None:
        self._run, self._parked = run, False
        self._line: concurrent.futures.Future[str] | None = None

    def _read_line(self, question: Asked) -> str | None:
        """On a thread, so that Ctrl+C and the end of the question are still noticed."""
        if self._line is None:
            line = self._line = concurrent.futures.Future()
            threading.Thread(target=lambda: line.set_result(read_line()), daemon=True).start()
        while not concurrent.futures.wait([self._line], 0.1).done:
            if question not in self._run.questions():
                return None
        text, self._line = self._line.result(), None
        return text

    def pending(self) -> bool:
        return not self._parked and bool(self._run.questions())

    def ask(self) -> None:
        """The oldest question, until it has an answer."""
        question = next(iter(self._run.questions()), None)
        while question and question in self._run.questions():
            print(_wording(question), end="", file=sys.stderr, flush=True)
            line = self._read_line(question)
            if not line or not sys.stdin.isatty():
                print(printable(line or "").rstrip("\n"), file=sys.stderr)
            if line == "":
                self._parked = True
                self._run.park()
            if not line:
                return
            try:
                self._run.answer(question.at, self._answer(question, line.rstrip("\r\n")))
            except InputError as error:
                print(printable(str(error)), file=sys.stderr)

    @staticmethod
    def _answer(question: Asked, line: str) -> Any:
        if line == _EDIT and form_of(question) == "draft" and sys.stdin.isatty():
            import click

            try:
                return click.edit(to_text(question.default), require_save=False)
            except click.ClickException as error:
                raise InputError(f"{error.message}. Set EDITOR to your editor.") from None
        return line
