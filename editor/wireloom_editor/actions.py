"""A command is declared once; its menu entry, keys, palette entry and help derive from that."""

import re
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from PySide6.QtGui import QKeySequence

if TYPE_CHECKING:
    from wireloom_editor.tab import Tab


class Command(NamedTuple):
    """`run` may raise WireloomError, which the window shows.

    `menu` is File, Edit, Node, Arrange, View, Run or Help; a rule parts each `section` of a menu
    from the next. `keys` are in Qt's portable spelling, with " | " between alternatives. Those of
    an `on_canvas` command work only while the canvas has the focus, so they may be plain keys.
    """

    id: str
    title: str
    run: Callable[["Tab"], object]
    menu: str
    keys: str = ""
    when: Callable[["Tab"], bool] | None = None
    icon: str = ""
    section: str = ""
    checked: Callable[["Tab"], bool] | None = None
    on_canvas: bool = False


def _for_platform(keys: str) -> str:
    """On macOS, Qt's Ctrl is Command and its Meta is Control."""
    if sys.platform != "darwin":
        return keys
    # Command with Tab or Space belongs to the system, and Option with a digit types a sign.
    keys = re.sub(r"^Ctrl(?=(\+Shift)?\+(Tab|Space)$)", "Meta", keys)
    return re.sub(r"^(?=Alt\+\d$)", "Ctrl+", keys)


def key_sequences(command: Command) -> list[QKeySequence]:
    """The keypad's Enter does whatever Return does."""
    spellings = command.keys.split(" | ") if command.keys else []
    keypad = [keys.replace("Return", "Enter") for keys in spellings]
    # A menu shows the first, and only a Mac calls that key Return.
    spellings = spellings + keypad if sys.platform == "darwin" else keypad + spellings
    return [QKeySequence(_for_platform(keys)) for keys in dict.fromkeys(spellings)]


def spoken(keys: str) -> str:
    """As this platform writes them."""
    native = QKeySequence(_for_platform(keys)).toString(QKeySequence.SequenceFormat.NativeText)
    return native.replace("Return", "Enter")


def spoken_keys(command: Command) -> str:
    return spoken(command.keys.split(" | ")[0])
