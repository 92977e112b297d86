"""The graph's test cases. The rest of this package loads on first use."""

from wireloom.events import Status
from wireloom_editor.actions import Command
from wireloom_editor.features import later
from wireloom_editor.runs import RunController

TITLE = "Tests"


def has_cases(runs: RunController) -> bool:
    return bool(runs.document.root.keys.get("tests"))


def can_keep(runs: RunController) -> bool:
    """Whether the last run could become a case."""
    job = runs.results.latest
    whole = job and not (job.wish.targets or job.wish.sample or job.pins)
    return bool(job and whole and job.state.run.status is Status.DONE and not runs.running)


keep_run = later("cases.keeping:keep_run")

COMMANDS = (
    Command(
        "run.keep_case", "Keep this run as a test", lambda tab: keep_run(tab.runs), "Run",
        when=lambda tab: can_keep(tab.runs), icon="list-plus", section="many",
    ),
    Command(
        "run.cases", "Run the tests", later("cases.pane:run_tests"), "Run",
        when=lambda tab: has_cases(tab.runs), icon="list-checks", section="many",
    ),
)  # fmt: skip
