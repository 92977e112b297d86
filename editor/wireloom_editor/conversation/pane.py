"""The run panel's tab for conversations, tool calls and questions."""

from pathlib import Path

from PySide6.QtGui import QShowEvent

from wireloom.errors import WireloomError
from wireloom_editor.conversation import TITLE
from wireloom_editor.conversation.entries import Entry, Reading, talkers_of
from wireloom_editor.conversation.reply import ReplyBox
from wireloom_editor.conversation.saving import KINDS, save
from wireloom_editor.conversation.view import MOST_SHOWN, TranscriptView
from wireloom_editor.dialogs.file_choice import choose_target
from wireloom_editor.panels.run.extra import RunPane
from wireloom_editor.panels.run.focus import NodePath
from wireloom_editor.runs import RunController
from wireloom_editor.widgets import Label, column, icon_button, row, sentence

_MOST_ITEMS = 20


class TranscriptPane(RunPane):
    """It shows the selected node's conversation, or else all those of the run."""

    title = TITLE

    def __init__(self, runs: RunController) -> None:
        super().__init__(runs)
        self.view, self.reply = TranscriptView(), ReplyBox(runs)
        self.view.setPlaceholderText("Messages and tool calls appear here.")
        self._save = icon_button("download", "Save transcript", self._choose_file)
        self._problem = Label(role="error", wrap=True)
        self._problem.hide()
        self._path = NodePath()
        page = column(self.view, self._problem)
        both = row(page, column(self._save, None), self.reply, margins=(8, 6, 8, 8))
        both.setStretch(0, 1)
        both.setStretch(2, 1)
        self.setLayout(both)

    @staticmethod
    def is_wanted(runs: RunController) -> bool:
        job = runs.results.latest
        return bool(runs.questions or (job and job.plan and talkers_of(job.plan).inside))

    def _entries(self, reading: Reading) -> list[Entry]:
        results, entries = self.runs.results, list[Entry]()
        if self._path and not self.runs.questions:
            job = results.origins.get(self._path[0])
            entries = (
                reading.run(job.state.run, job.plan, self._path[0]) if job and job.plan else []
            )
        job = results.latest
        return entries or (reading.run(job.state.run, job.plan) if job and job.plan else [])

    def show_path(self, path: NodePath) -> None:
        self._path = path
        entries = self._entries(Reading(_MOST_ITEMS))
        # Left out by the hundred, since each time the page is written afresh.
        if left_out := max(len(entries) - MOST_SHOWN + 99, 0) // 100 * 100:
            note = f"{left_out:,} earlier entries are not shown. Save the transcript for them."
            entries = [Entry("note", "", note), *entries[left_out:]]
        self.view.show_entries(entries)
        self._save.setEnabled(bool(entries))

    def showEvent(self, event: QShowEvent) -> None:
        self.reply.refresh()
        self.reply.take_focus()

    def _choose_file(self) -> None:
        entries, document = self._entries(Reading()), self.runs.document

        def write(path: Path) -> None:
            try:
                save(entries, path)
                self._problem.say("")
            except (OSError, WireloomError) as error:
                self._problem.say(sentence(f"the transcript was not saved: {error}"))

        choose_target(self, "Save transcript", document.folder / "transcript.txt", KINDS, write)
