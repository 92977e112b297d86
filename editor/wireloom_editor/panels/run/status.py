"""One line on how the run is going, with what can be done about it."""

from functools import partial

from PySide6.QtWidgets import QLabel, QMenu, QProgressBar, QPushButton, QWidget

from wireloom.errors import counted
from wireloom.events import NodeState, Status
from wireloom_editor import cases, theme
from wireloom_editor.dialogs.install import InstallButton
from wireloom_editor.panels.run import wording
from wireloom_editor.runs import RunController
from wireloom_editor.runs.outputs import open_outputs
from wireloom_editor.widgets import Label, button, icon_button, row, sentence

_BAR_STEPS = 1000


def _outcome(runs: RunController) -> tuple[tuple[str, str], str]:
    job = runs.results.latest
    if runs.paused:
        others = f" and {len(runs.paused) - 1:,} more" if runs.paused[1:] else ""
        return wording.look(Status.PAUSED), f"Paused before {runs.paused[0]}{others}"
    if runs.job and runs.job is not job:
        return wording.look(Status.RUNNING), "Starting…"
    if runs.problem:
        return wording.look(Status.FAILED), runs.problem.partition("\n")[0]
    if job is None:
        return ("", ""), ""
    run, failed = job.state.run, len(job.failures)
    word, look = sentence(run.status), wording.look(run.status)
    if failed and run.status is Status.DONE:
        word, look = (
            f"Done, with {counted(failed, 'failure')} let pass",
            ("triangle-alert", "warning"),
        )
    elif failed > (run.status is Status.FAILED):
        word = wording.joined(word, counted(failed, "failure"))
    return look, wording.joined(word, wording.facts(run))


def _progress(state: NodeState | None) -> tuple[float, str] | None:
    if state is None or state.progress is None:
        return None
    _, done, total, label, _ = state.progress
    return done / total, f"{state.at}: {label or f'{done / total:.0%}'}"


class StatusLine(QWidget):
    def __init__(self, runs: RunController) -> None:
        super().__init__()
        self._runs, self._look = runs, ("", "", True)
        self.icon, self.text = QLabel(), Label(role="muted")
        self.bar = QProgressBar(maximum=_BAR_STEPS, textVisible=False)
        self.bar.setFixedWidth(140)
        self.bar.setAccessibleName("Progress")
        self.retry = button("Retry the failures", self._retry, icon="rotate-cw")
        self.install = InstallButton("Run again", self._run_again)
        self.queue = QPushButton(theme.icon("list-ordered"), "")
        self.queue.setAccessibleName("Queued runs")
        self._menu = QMenu(self)
        self._menu.aboutToShow.connect(self._list_queue)
        self.queue.setMenu(self._menu)
        self.folder = icon_button(
            "folder-output", "Open the outputs folder", partial(open_outputs, runs)
        )
        self.keep = icon_button(
            "list-checks", "Keep this run as a test", lambda: cases.keep_run(runs)
        )
        for small in (self.install, self.retry, self.queue):
            small.setProperty("small", True)
        buttons = self.install, self.retry, self.queue, self.keep, self.folder
        self.setLayout(row(None, self.icon, self.text, self.bar, *buttons))
        self.refresh()

    def refresh(self) -> None:
        runs, job = self._runs, self._runs.results.latest
        (icon, ink), text = _outcome(runs)
        if self._look != (icon, ink, theme.is_dark()):
            self._look = (icon, ink, theme.is_dark())
            self.icon.setVisible(bool(icon))
            if icon:
                self.icon.setPixmap(theme.icon(icon, ink).pixmap(14, 14))
        progress = _progress(runs.job.progressing) if runs.job else None
        self.bar.setVisible(progress is not None)
        if progress:
            self.bar.setValue(round(progress[0] * _BAR_STEPS))
        self.text.setText(progress[1] if progress and not runs.paused else text)
        self.retry.setVisible(bool(job and job.failures and not runs.running))
        failure = job.state.states[job.failures[0]].message if job and job.failures else ""
        self.install.follow("" if runs.running else runs.problem or failure)
        self.keep.setVisible(cases.can_keep(runs))
        self.queue.setVisible(bool(runs.queue))
        self.queue.setText(f"{runs.queued} queued")

    def _run_again(self) -> None:
        if self._runs.problem:
            self._runs.start()
        else:
            self._retry()

    def _retry(self) -> None:
        if job := self._runs.results.latest:
            self._runs.again(job)

    def _list_queue(self) -> None:
        self._menu.clear()
        self._menu.addAction("Stop this run and start the next", self._runs.skip)
        self._menu.addSeparator()
        for number, job in enumerate(self._runs.queue, 1):
            title = f"Remove {number}: {job.wish.title}".replace("&", "&&")
            self._menu.addAction(theme.icon("x"), title, partial(self._runs.dequeue, job))
