"""Conversations in the editor: the transcript, and a person's replies."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from wireloom_editor.tab import Tab

TITLE = "Transcript"


def set_up(tab: "Tab") -> None:
    def show_question() -> None:
        # Not `show_pane`, which would take the focus from a person who is typing.
        if not tab.shows_form:
            tab.show_run_panel()
            tab.run_panel.turn_to(TITLE)

    tab.runs.asked.connect(show_question)
