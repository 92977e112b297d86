"""Where trust joins the window: before a run, after a save, and as a command."""

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, cast

from wireloom.errors import WireloomError
from wireloom.plan import Plan, plan_graph
from wireloom.trust import Ability, Answer, Survey
from wireloom_editor.actions import Command
from wireloom_editor.bridge import in_background
from wireloom_editor.document import CHECKED_IN_PLACE, Document
from wireloom_editor.trust.provenance import Provenance

if TYPE_CHECKING:
    from wireloom_editor.runs.launch import Launch
    from wireloom_editor.tab import Tab


def _survey(
    document: Document,
    plan: Callable[[], Plan],
    done: Callable[[Survey, list[Ability]], object],
    failed: Callable[[str], object],
) -> None:
    provenance = Provenance.of(document)

    def work() -> tuple[Survey, list[Ability]]:
        survey = Survey(plan())
        return survey, provenance.settle(survey)

    if len(document.root.nodes) > CHECKED_IN_PLACE:
        in_background(work, lambda found: done(*found), failed, document)
        return
    try:
        found = work()
    except (WireloomError, OSError) as error:
        failed(str(error))
    else:
        done(*found)


def _planner(document: Document) -> Callable[[], Plan]:
    root, folder, path = document.root, document.folder, document.path
    return lambda: plan_graph(root, folder, path)


def _approve(document: Document, survey: Survey, answer: Answer) -> None:
    try:
        Provenance.of(document).approve(survey, answer)
    except OSError as error:
        document.notice.emit(f"Your answer could not be saved: {error.strerror}.")


def set_up(tab: "Tab") -> None:
    document = tab.document
    Provenance.of(document)
    recorded = document.root

    def record(*_: object) -> None:
        _survey(document, _planner(document), lambda *_: None, lambda _: None)

    def record_save() -> None:
        nonlocal recorded
        if tab.file.path and not tab.file.modified and document.root is not recorded:
            recorded = document.root
            record()

    tab.file.state_changed.connect(record_save)
    document.typed_in_file.connect(record)


def check(launch: "Launch", document: Document, decided: Callable[[bool], object]) -> None:
    def go(survey: Survey) -> None:
        sandboxed = Provenance.of(document).answer(survey) == "sandboxed"
        launch.options = replace(launch.options, sandboxed=sandboxed)
        decided(True)

    def surveyed(survey: Survey, unknown: list[Ability]) -> None:
        from wireloom_editor.trust.dialog import Review

        if not unknown:
            go(survey)
            return
        review = Review(cast("Tab", document.parent()), survey, unknown, before_run=True)
        review.answered.connect(lambda answer: _approve(document, survey, answer))
        review.finished.connect(lambda agreed: go(survey) if agreed else decided(False))

    def failed(reason: str) -> None:
        document.notice.emit(reason)
        decided(False)

    if launch.job.wish.resume:
        # It goes on from its own snapshot, which was let run, and as sandboxed as it began.
        decided(True)
    else:
        _survey(document, lambda: launch.plan, surveyed, failed)


def _review(tab: "Tab") -> None:
    from wireloom_editor.trust.dialog import Review

    def surveyed(survey: Survey, unknown: list[Ability]) -> None:
        sandboxed = Provenance.of(tab.document).answer(survey) == "sandboxed"
        review = Review(tab, survey, unknown, before_run=False, sandboxed=sandboxed)
        review.answered.connect(lambda answer: _approve(tab.document, survey, answer))

    _survey(tab.document, _planner(tab.document), surveyed, tab.notify)


COMMANDS = (
    Command("run.trust", "What this graph can do…", _review, "Run", icon="shield", section="see"),
)
