"""What a tab needs from the start. The rest of this package loads when a picture turns up."""

from typing import TYPE_CHECKING

from wireloom_editor.actions import Command
from wireloom_editor.pictures import seeds
from wireloom_editor.runs.job import Job

if TYPE_CHECKING:
    from wireloom_editor.tab import Tab

_NO_SERVER = "To paint with no server"


def set_up(tab: "Tab") -> None:
    def ended(job: Job) -> None:
        messages = (job.state.states[at].message for at in job.failures[:20])
        if any(_NO_SERVER in message for message in messages) and not tab.runs.running:
            from wireloom_editor.pictures.offer import offer

            offer(tab, job)

    tab.runs.ended.connect(ended)


def _seeded(tab: "Tab") -> list[str]:
    chosen = (name for name in tab.document.selected_nodes[:50])
    return [n for n in chosen if seeds.can_keep(tab.document, n) and seeds.last_seeds(tab.runs, n)]


def _keep_seeds(tab: "Tab") -> None:
    for name in _seeded(tab):
        seeds.set_seeds(tab.document, name, seeds.last_seeds(tab.runs, name))


def _takes_mask(tab: "Tab") -> bool:
    from wireloom_editor.pictures.section import takes_mask

    return len(chosen := tab.document.selected_nodes) == 1 and takes_mask(tab.document, chosen[0])


def _paint_mask(tab: "Tab") -> None:
    from wireloom_editor.pictures.section import paint_mask

    paint_mask(tab, tab.document.selected_nodes[0])


COMMANDS = (
    Command(
        "node.keep_seed", "Keep the seed", _keep_seeds, "Node",
        when=lambda tab: bool(_seeded(tab)), icon="pin", section="pictures",
    ),
    Command(
        "node.paint_mask", "Paint a mask…", _paint_mask, "Node",
        when=_takes_mask, icon="paintbrush", section="pictures",
    ),
)  # fmt: skip
