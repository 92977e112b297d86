"""Conversations in the editor: the transcript, and a person's replies."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from wireloom_editor.tab import Tab

TITLE = "Transcript"


def set_up(tab: "Tab") -> None:
    def show_question() -> None:
        if not tab.shows_form:
            tab.show_pane(TITLE)

    tab.runs.asked.connect(show_question)
