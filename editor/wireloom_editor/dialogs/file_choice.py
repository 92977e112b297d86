"""Asking for files. The dialogs never block: a choice goes to a function, and Cancel to none."""

from collections.abc import Callable, Mapping
from pathlib import Path

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QFileDialog, QToolButton, QWidget

from wireloom_editor import theme

ANY_FILE = "All files (*)"
_BUTTONS = {
    "backButton": "arrow-left", "forwardButton": "arrow-right", "toParentButton": "arrow-up",
    "newFolderButton": "folder-plus", "listModeButton": "layout-grid", "detailModeButton": "list",
}  # fmt: skip


def _dress(dialog: QFileDialog) -> None:
    """Where the desktop has no dialog to offer, Qt shows its own, with icons of its own."""
    for button in dialog.findChildren(QToolButton):
        if button.objectName() in _BUTTONS:
            button.setIcon(theme.icon(_BUTTONS[button.objectName()]))
    dialog.resize(820, 520)


def _dialog(
    parent: QWidget, title: str, folder: Path, then: Callable[[list[Path]], object]
) -> QFileDialog:
    dialog = QFileDialog(parent, title, str(folder))

    def accepted() -> None:
        paths = [Path(name).absolute() for name in dialog.selectedFiles()]
        # The dialog is still in front at this point, and would be the parent of a question.
        QTimer.singleShot(0, parent, lambda: then(paths))

    _dress(dialog)
    dialog.accepted.connect(accepted)
    dialog.finished.connect(dialog.deleteLater)
    return dialog


def choose_files(
    parent: QWidget, title: str, folder: Path, kinds: str, then: Callable[[list[Path]], object]
) -> None:
    """`kinds` is a filter such as "Pictures (*.png *.jpg)", or empty."""
    dialog = _dialog(parent, title, folder, then)
    dialog.setFileMode(QFileDialog.FileMode.ExistingFiles)
    dialog.setNameFilters([*filter(None, [kinds]), ANY_FILE])
    dialog.open()


def choose_file(
    parent: QWidget, title: str, folder: Path, kinds: str, then: Callable[[Path], object]
) -> None:
    dialog = _dialog(parent, title, folder, lambda paths: then(paths[0]))
    dialog.setFileMode(QFileDialog.FileMode.ExistingFile)
    dialog.setNameFilters([*filter(None, [kinds]), ANY_FILE])
    dialog.open()


def choose_folder(
    parent: QWidget, title: str, folder: Path, then: Callable[[Path], object]
) -> None:
    dialog = _dialog(parent, title, folder, lambda paths: then(paths[0]))
    dialog.setFileMode(QFileDialog.FileMode.Directory)
    dialog.open()


def choose_target(
    parent: QWidget,
    title: str,
    start: Path,
    kinds: Mapping[str, str],
    then: Callable[[Path], object],
) -> None:
    """Where to save. `kinds` names each suffix, as in `{"csv": "CSV"}`; the first is the usual."""
    filters = {f"{name} (*.{suffix})": suffix for suffix, name in kinds.items()}
    dialog = _dialog(parent, title, start.parent, lambda paths: then(paths[0]))
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setNameFilters([*filters, ANY_FILE])
    # With a default suffix, the dialog's own question about replacing is about the real name.
    dialog.setDefaultSuffix(next(iter(kinds)))
    dialog.filterSelected.connect(lambda chosen: dialog.setDefaultSuffix(filters.get(chosen, "")))
    dialog.selectFile(start.name)
    dialog.open()
