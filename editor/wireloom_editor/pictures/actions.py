"""What can be done with pictures that a run made."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import QMimeData, QUrl
from PySide6.QtGui import QCursor
from PySide6.QtWidgets import QMenu, QToolTip, QWidget

from wireloom.errors import WireloomError
from wireloom.files import write_new
from wireloom.formats import png
from wireloom.values import Image
from wireloom_editor import theme
from wireloom_editor.bridge import in_background
from wireloom_editor.dialogs.file_choice import choose_folder
from wireloom_editor.pictures import seeds, store
from wireloom_editor.pictures.shots import Shot


def as_files(shots: Sequence[Shot]) -> QMimeData:
    """For dragging out. A file keeps what the picture remembers; bare pixels would not."""
    data = QMimeData()
    files = (store.for_dragging(shot.image, shot.file_name) for shot in shots if shot.image)
    data.setUrls([QUrl.fromLocalFile(file) for file in files])
    return data


def _say(widget: QWidget, text: str, error: bool = False) -> None:
    """A tab's notice would be hidden behind a dialog."""
    tab = store.tab_of(widget)
    if tab and tab.window() is widget.window():
        tab.notify(text, error)
    else:
        QToolTip.showText(QCursor.pos(), theme.plain_tip(text), widget)


def keep_seed(widget: QWidget, shot: Shot) -> None:
    tab = store.tab_of(widget)
    assert tab and shot.seed is not None
    try:
        seeds.keep_seed_of(tab.document, shot.at, shot.seed)
    except WireloomError as error:
        _say(widget, str(error), error=True)
    else:
        _say(widget, f"The seed {shot.seed} is kept.")


def _bare(image: Image) -> Image:
    return Image(png.with_text(image.data, {})) if image.format == "png" else image


def save(widget: QWidget, shots: Sequence[Shot], bare: bool = False) -> None:
    """A `bare` picture does not say how it was made."""
    from wireloom_editor.viewers import sharing

    named = [(shot.file_name, shot.image) for shot in shots if shot.image]
    prepare: Callable[[Image], Image] = _bare if bare else lambda image: image

    def write_all(folder: Path) -> str:
        for name, image in named:
            write_new(folder / f"{name}{image.suffix}", prepare(image).data)
        return f"Saved {len(named):,} pictures in {folder}"

    def chosen(folder: Path) -> None:
        say = partial(_say, widget)
        in_background(lambda: write_all(folder), say, partial(say, error=True), widget)

    if len(named) == 1:
        sharing.save(widget, named[0][0], prepare(named[0][1]), partial(_say, widget))
    else:
        choose_folder(widget, "Save the pictures", Path.cwd(), chosen)


def menu_for(widget: QWidget, shots: Sequence[Shot], look: Callable[[], object]) -> QMenu:
    from wireloom_editor.viewers import sharing

    menu, first = QMenu(widget), shots[0]
    menu.aboutToHide.connect(menu.deleteLater)
    menu.addAction("Compare" if shots[1:] else "Look closer", look)
    if not shots[1:]:
        if first.seed is not None:
            menu.addAction(f"Keep the seed {first.seed}", partial(keep_seed, widget, first))
        menu.addAction("Copy", partial(sharing.copy, first.image))
    menu.addAction("Save…", lambda: save(widget, shots))
    menu.addAction("Save without prompt and graph…", lambda: save(widget, shots, bare=True))
    return menu
