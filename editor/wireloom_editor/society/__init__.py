"""Seeing the agents that a run spawns, and keeping one."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from wireloom_editor.tab import Tab


def set_up(tab: "Tab") -> None:
    def show_agents(_: object) -> None:
        from wireloom_editor.society.pane import AgentsPane

        if AgentsPane.is_wanted(tab.runs):
            tab.show_pane(AgentsPane.title)

    tab.runs.began.connect(show_agents)
