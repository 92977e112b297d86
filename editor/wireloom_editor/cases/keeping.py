"""Adding, changing and removing the cases in a document."""

import itertools
from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any, cast

from wireloom.graph import Graph
from wireloom.plan import plan_graph
from wireloom.runtime import shared_runtime
from wireloom.testing import TESTS_KEY, capture
from wireloom_editor.bridge import in_background
from wireloom_editor.cases import TITLE
from wireloom_editor.document import Document
from wireloom_editor.files.paths import is_shipped
from wireloom_editor.runs import RunController
from wireloom_editor.runs.job import Job

if TYPE_CHECKING:
    from wireloom_editor.tab import Tab


def tab_of(runs: RunController) -> "Tab":
    return cast("Tab", runs.document.parent())


def cases_in(graph: Graph) -> dict[str, Any]:
    found = graph.keys.get(TESTS_KEY)
    return found if isinstance(found, dict) else {}


def with_cases(graph: Graph, cases: Mapping[str, Any]) -> Graph:
    keys = {**graph.keys, TESTS_KEY: dict(cases)}
    return replace(graph, keys={key: one for key, one in keys.items() if one or key != TESTS_KEY})


def set_cases(document: Document, label: str, cases: Mapping[str, Any]) -> None:
    document.edit_root(label, with_cases(document.root, cases))


def _name_for(job: Job, taken: Mapping[str, Any]) -> str:
    texts = (one for one in (*job.inputs.values(), *job.accepted.values()) if isinstance(one, str))
    name = " ".join(next(filter(str.strip, texts), "case").split()[:6])[:40]
    names = (name if number == 1 else f"{name} {number}" for number in itertools.count(1))
    return next(one for one in names if one not in taken)


def keep_run(runs: RunController) -> None:
    """The last run, with its model calls, becomes a case that expects the same outputs."""
    tab, document, job = tab_of(runs), runs.document, runs.results.latest
    path, folder = document.path, document.folder
    if path is None or is_shipped(path):
        tab.notify("Save the graph first: a test's recording is kept beside it.", error=True)
        return
    assert job
    name = _name_for(job, cases_in(document.root))

    def work() -> dict[str, Any]:
        return capture(shared_runtime(), plan_graph(job.graph, folder, path), job.id, name)

    def captured(case: dict[str, Any]) -> None:
        set_cases(document, "Add a test", {**cases_in(document.root), name: case})
        tab.show_pane(TITLE)
        tab.notify(f"Kept as the test “{name}”, which replays with no model.")

    in_background(work, captured, lambda why: tab.notify(why, error=True), tab)
