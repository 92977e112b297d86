"""Where the editor's larger features join the window.

Each entry is `module:name` within this package. It is imported when its table is first read, so
a feature may use any part of the editor, and costs nothing at start-up until it is needed.
"""

import functools
import pkgutil
from collections.abc import Callable
from typing import Any

COMMANDS: tuple[str, ...] = (
    # Each a tuple of `actions.Command`.
    "describe:COMMANDS",
    "trust.hooks:COMMANDS",
    "importing:COMMANDS",
    "batch:COMMANDS",
    "cases:COMMANDS",
    "pictures.hooks:COMMANDS",
)
TAB_SETUPS: tuple[str, ...] = (
    # Each `(tab)`, called once for a new tab, to connect to its signals.
    "society:set_up",
    "trust.hooks:set_up",
    "conversation:set_up",
    "pictures.hooks:set_up",
)
OPENERS: tuple[str, ...] = (
    # Each `(window, path) -> bool`, offered a file that holds no graph. True if it takes it.
    "importing.offers:opener",
)
CHECKS: tuple[str, ...] = (
    # Each `(launch, document, decided)`, before a run. It calls `decided(may_run)`, now or later.
    "trust.hooks:check",
)
PANES: tuple[str, ...] = (
    # Each a `panels.run.extra.RunPane`, for a further tab of the run panel.
    "society.pane:AgentsPane",
    "cases.pane:CasesPane",
    "conversation.pane:TranscriptPane",
    "pictures.pane:PicturesPane",
)
SECTIONS: tuple[str, ...] = (
    # Each `(page)`, called for a new page of the inspector, to which it may add a section.
    "pictures.section:add",
)
FIELDS: tuple[str, ...] = (
    # Each `(port) -> type[Field] | None`, asked before the field for the port's type is chosen.
    "schema.field:choose",
    "pictures.field:choose",
)
VIEWERS: tuple[str, ...] = (
    # Each a `viewers.base.Mode`, which comes first for the values that it suits.
    "conversation.view:MODE",
)


def later(entry: str) -> Callable[..., Any]:
    """A function whose module is imported when it is first called."""
    return lambda *arguments: load((entry,))[0](*arguments)


@functools.cache
def load(table: tuple[str, ...]) -> list[Any]:
    return [pkgutil.resolve_name(f"{__package__}.{entry}") for entry in table]
