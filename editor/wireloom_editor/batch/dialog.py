"""The window in which a table is chosen, and its results fill in."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QDragEnterEvent, QDropEvent, QGuiApplication
from PySide6.QtWidgets import QDialog, QProgressBar, QStackedWidget

from wireloom.batch import NOT_RUN, Batch, BatchOptions, GraphChanged
from wireloom.errors import WireloomError, counted
from wireloom.files import write_new
from wireloom.plan import Plan, plan_graph
from wireloom.runtime import Options
from wireloom.values import BOOL, FLOAT, INT, SKIPPED, from_literal, to_text
from wireloom_editor.batch.job import BatchJob, output_for
from wireloom_editor.batch.source import PREVIEWED, Matching, Preview, Reading, preview
from wireloom_editor.bridge import in_background, on_window_thread
from wireloom_editor.dialogs.file_choice import choose_file, choose_target
from wireloom_editor.dialogs.question import Answer, ask
from wireloom_editor.document import port_of_input
from wireloom_editor.grid import Grid
from wireloom_editor.runs.outputs import outputs_folder
from wireloom_editor.runs.permission import ask_to_run
from wireloom_editor.viewers.files import open_on_desktop
from wireloom_editor.widgets import Label, TextArea, button, column, restyle, row, sentence

if TYPE_CHECKING:
    from wireloom_editor.tab import Tab

_TABLES = "Tables (*.csv *.tsv *.xlsx *.jsonl *.json *.txt)"
_TARGETS = {"csv": "CSV", "xlsx": "Excel", "jsonl": "JSON Lines"}
_REFRESH_MS = 250
_SHOWN_CHARACTERS = 20_000


class BatchDialog(QDialog):
    """The graph can be edited meanwhile. Closing this stops the batch, which can go on later."""

    def __init__(self, tab: "Tab") -> None:
        super().__init__(tab)
        self._tab, self._rows, self._output = tab, Path(), Path()
        self._chose_output = self._busy = False
        self._preview = Preview([], [], [])
        self._jobs: list[BatchJob] = []
        self.setWindowTitle("Run on a table")
        self.setAccessibleName("Run on a table")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setAcceptDrops(True)
        self._build()
        self._timer = QTimer(self, interval=_REFRESH_MS)
        self._timer.timeout.connect(self._refresh)
        jobs = self._jobs
        self.destroyed.connect(lambda: jobs.pop().close() if jobs else None)
        self.resize(1040, 640)
        self._refresh()

    def _build(self) -> None:
        self._title, self._message = Label("Run on a table", "title"), Label(wrap=True)
        self._open = button("Open a table…", self._choose_rows, icon="folder-open")
        self._paste = button("Paste", self._paste_rows, icon="clipboard-paste")
        self._reading, self._matching = Reading(), Matching()
        self._reading.edited.connect(self._read)
        self.grid, self._cell = Grid("Rows", self._ink), TextArea(3, 3)
        self._cell.setReadOnly(True)
        self._cell.setAccessibleName("The whole cell")
        self._cell.setPlaceholderText("Click a cell to read all of it.")
        self.grid.moved.connect(self._show_cell)
        inputs = ", ".join(self._tab.document.root.inputs)
        hint = Label(
            "Open or drop a CSV, Excel or JSON Lines file, or paste cells from a spreadsheet.\n"
            f"The graph runs once for each row. Columns go to the inputs of their name: {inputs}.",
            "muted",
            wrap=True,
        )
        hint.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._pages = QStackedWidget()
        self._pages.addWidget(hint)
        self._pages.addWidget(self.grid)
        self._bar, self._state = QProgressBar(textVisible=False), Label(role="muted")
        self._bar.setAccessibleName("Rows done")
        self._target = button("Change…", self._choose_output, "link")
        self._show = button("Open the results", self._open_results, icon="external-link")
        self._stop = button("Stop", self._stop_batch, "danger")
        self._run = button("Run all rows", self._start, "primary", "play")
        close = button("Close", self.reject)
        foot = row(
            self._state, self._target, None, self._show, close, self._stop, self._run, spacing=8
        )
        head = row(self._title, None, self._paste, self._open, spacing=8)
        body = (self._reading, self._matching, self._message, self._pages, self._cell, self._bar)
        layout = column(head, *body, foot, margins=22, spacing=10)
        layout.setStretch(1 + body.index(self._pages), 1)
        self.setLayout(layout)
        self._open.setFocus()
        self._say("")

    @property
    def job(self) -> BatchJob | None:
        return self._jobs[0] if self._jobs else None

    def _say(self, text: str, role: str = "muted") -> None:
        restyle(self._message, role)
        self._message.say(self._reading.worded(text)[:1000])

    def _ink(self, cells: list[Any], place: int) -> str:
        if self.job and cells[-1]:
            return "faint" if cells[-1] == NOT_RUN else "error"
        return "muted" if self.job and place < self.job.batch.layout.own else ""

    def _show_cell(self) -> None:
        at = self.grid.currentIndex()
        value = self.grid.row(at.row())[at.column()] if at.isValid() else None
        self._cell.set_text(
            "" if value is None or value is SKIPPED else to_text(value)[:_SHOWN_CHARACTERS]
        )

    def _refresh(self) -> None:
        job, has_rows = self.job, bool(self._preview.columns)
        self._pages.setCurrentIndex(int(has_rows))
        for control in (self._open, self._paste, self._reading, self._matching, self._target):
            control.setEnabled(not self._busy)
        self._run.setEnabled(has_rows and not self._busy)
        self._run.setVisible(not (job and self._busy))
        self._stop.setVisible(bool(job and self._busy))
        self._show.setVisible(bool(job and not self._busy and self._output.exists()))
        self._target.setVisible(has_rows)
        self._cell.setVisible(has_rows)
        self._bar.setVisible(self._busy)
        self._bar.setRange(0, job.batch.total if job else 0)
        self._bar.setValue(job.batch.done if job else 0)
        count = len(self._preview.rows)
        size = counted(count, "row") if count < PREVIEWED else f"The first {count} rows"
        state = f"{job.summary() if job else size} · Results: {self._output.name}"
        self._state.setText(state * has_rows)
        left = job and (job.batch.failed or job.batch.done < job.batch.total)
        self._run.setText(" Run what is left" if left else " Run all rows")
        self._run.setAccessibleName(self._run.text().strip())
        self.grid.refresh()
        self._show_cell()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        urls = event.mimeData().urls()
        event.setAccepted(not self._busy and len(urls) == 1 and urls[0].isLocalFile())

    def dropEvent(self, event: QDropEvent) -> None:
        self.load(Path(event.mimeData().urls()[0].toLocalFile()))

    def _choose_rows(self) -> None:
        choose_file(self, "Open a table", self._tab.document.folder, _TABLES, self.load)

    def _paste_rows(self) -> None:
        """Kept as a file, so that the batch can go on after a crash."""
        if not (text := QGuiApplication.clipboard().text()).strip():
            self._say("Copy some cells first, with their header row.", "warning")
            return
        path = outputs_folder(self._tab.document.path) / "pasted.tsv"
        try:
            self.load(write_new(path, text.encode(errors="replace"), accept_same=True))
        except OSError as error:
            self._say(f"{path} cannot be written: {error.strerror}.", "error")

    def load(self, rows: Path) -> None:
        self._rows, self._chose_output = rows, False
        self._title.setText(f"Run on {rows.name}")
        self._reading.reset()
        self._read()

    def _read(self) -> None:
        rows, reading = self._rows, self._reading.values

        def show(found: Preview) -> None:
            if (rows, reading) == (self._rows, self._reading.values) and not self._busy:
                self._preview = found
                self._show_preview()
                self._match()
                self._say(" ".join(found.notes), "muted" if found.columns else "error")
                self._refresh()

        in_background(lambda: preview(rows, reading), show, owner=self)

    def _show_preview(self) -> None:
        columns, rows, _ = self._preview
        job = self._jobs.pop() if self._jobs else None
        self.grid.show_rows(columns, len(rows), lambda start, most: rows[start : start + most])
        if job:
            job.close()
        if not self._chose_output:
            self._output = output_for(self._rows, self._rows.parent)

    def _match(self) -> None:
        graph = self._tab.document.root
        ports = {name: port_of_input(graph, name) for name in graph.inputs}
        self._matching.offer(ports, self._tab.runs.marks.inputs, self._preview.columns)

    def _choose_output(self) -> None:
        def chosen(path: Path) -> None:
            self._output, self._chose_output = path, True
            self._refresh()

        choose_target(self, "Save the results as", self._output, _TARGETS, chosen)

    def _open_results(self) -> None:
        if not open_on_desktop(self._output):
            self._say(f"This desktop has no program to open {self._output}", "warning")

    def _options(self, plan: Plan) -> BatchOptions:
        if self._matching.columns().keys() != plan.signature.inputs.keys():
            self._match()
        columns, ports, fixed = self._matching.columns(), plan.signature.inputs, {}
        if not any(columns.values()):
            raise WireloomError("Choose a column for at least one input.")
        for name, port in ports.items():
            if not columns[name] and name in (values := self._tab.runs.marks.inputs):
                fixed[name] = from_literal(values[name], port.type, plan.folder)
            elif not columns[name] and port.required:
                raise WireloomError(f"Choose a column for '{name}'.")
        out = outputs_folder(self._tab.document.path)
        return BatchOptions(fixed, columns, self._reading.values, out)

    def _start(self) -> None:
        document = self._tab.document
        self._tab.settle()
        try:
            plan = plan_graph(document.root, document.folder, document.path).checked()
            options = self._options(plan)
        except WireloomError as error:
            self._say(sentence(str(error)), "error")
            return
        self._prepare(plan, options)

    def _prepare(self, plan: Plan, options: BatchOptions) -> None:
        self._show_preview()
        self._busy = True
        self._say("")
        self._refresh()
        rows, output = self._rows, self._output

        def work() -> Batch | None:
            try:
                return Batch(plan, rows, output, options)
            except GraphChanged:
                return None

        def prepared(batch: Batch | None) -> None:
            if batch:
                self._confirm(plan, batch)
                return
            self._ended("")
            ask(
                self,
                "The graph has changed",
                f"Some rows of {output.name} were done with the graph as it was before.",
                Answer(
                    "Keep those rows", lambda: self._prepare(plan, replace(options, edited=True))
                ),
                Answer(
                    "Run all again", lambda: self._prepare(plan, replace(options, restart=True))
                ),
            )

        in_background(work, prepared, self._ended, self)

    def _confirm(self, plan: Plan, batch: Batch) -> None:
        self._jobs.append(job := BatchJob(batch))
        ports = plan.signature.outputs.values()
        widths = [90 if port.type in (INT, FLOAT, BOOL) else 260 for port in ports]
        own = enumerate(min(self.grid.columnWidth(at), 180) for at in range(batch.layout.own))
        fitted = dict(own) | dict(enumerate([*widths, 150], batch.layout.own))
        self.grid.show_rows(batch.layout.columns, batch.total, batch.page, fitted)
        # The results are at the right end.
        bar = self.grid.horizontalScrollBar()
        QTimer.singleShot(0, self, lambda: bar.setValue(bar.maximum()))
        self._say(" ".join(note for note in batch.notes if not note.startswith("No column")))

        def decided(options: Options | None) -> None:
            if options is None:
                self._ended("")
                return
            job.start(options.sandboxed, self._ended, self)
            self._timer.start()
            self._refresh()

        def go_on() -> None:
            ask_to_run(
                self._tab.document, plan, batch.total - batch.done, on_window_thread(decided, self)
            )

        if in_doubt := batch.in_doubt():
            places = ", ".join(f"{at} in row {number}" for number, at in in_doubt[:10])
            title = f"{counted(len(in_doubt), 'step')} may already have had an effect"
            question = ask(self, title, places, Answer("Do them again", go_on))
            question.rejected.connect(lambda: self._ended(""))
        else:
            go_on()

    def _stop_batch(self) -> None:
        if self.job:
            self.job.batch.stop()

    def _ended(self, fault: str) -> None:
        self._busy = False
        self._timer.stop()
        if fault:
            self._say(fault, "error")
        elif self.job and self.job.batch.errors:
            error, count = self.job.batch.errors.most_common(1)[0]
            first = self.job.batch.first_row_of[error]
            self._say(f"Row {first}{f' and {count - 1:,} more' * (count > 1)}: {error}", "error")
        self._refresh()

    def reject(self) -> None:
        if self._busy and self.job:
            text = "Finished rows are kept. Run the same table again to go on."
            ask(self, "Stop the batch?", text, Answer("Stop and close", self.accept, "danger"))
        else:
            super().reject()


def open_batch(tab: "Tab") -> None:
    if not tab.document.root.inputs:
        raise WireloomError("Add an input to the graph first: a table's columns go to its inputs.")
    dialog = tab.findChild(BatchDialog) or BatchDialog(tab)
    dialog.show()
    dialog.raise_()
    dialog.activateWindow()
