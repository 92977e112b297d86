"""Scrolling through 2,000 pictures: the time for a frame, and the memory that it takes.

    python benchmarks/gallery.py [PICTURES]

Beside wireloom's gallery runs the plain way to do it in Qt: a list with an icon for each file.
"""

import os
import statistics
import sys
import tempfile
import time
from pathlib import Path

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")

import PIL.Image
import psutil
from PySide6.QtCore import QSize
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QApplication, QListWidget, QListWidgetItem

from wireloom.values import Image
from wireloom_editor.pictures.shots import Shot
from wireloom_editor.pictures.wall import SIDE, Wall

PIXELS_PER_FRAME, FRAME_SECONDS = 80, 1 / 60


def wall(files):
    view = Wall()
    view.show_shots([Shot(Image(file), file.stem) for file in files])
    return view


def plain_list(files):
    view = QListWidget(viewMode=QListWidget.ViewMode.IconMode, uniformItemSizes=True)
    view.setIconSize(QSize(SIDE, SIDE))
    for file in files:
        QListWidgetItem(QIcon(str(file)), file.stem, view)
    return view


def scroll(app, make, files):
    memory = psutil.Process().memory_info
    before, started = memory().rss, time.perf_counter()
    view = make(files)
    view.resize(1000, 600)
    view.show()
    app.processEvents()
    opening, frames, grown = time.perf_counter() - started, [], []
    bar = view.verticalScrollBar()
    for place in range(0, bar.maximum() + 1, PIXELS_PER_FRAME):
        started = time.perf_counter()
        bar.setValue(place)
        app.processEvents()
        frames.append(time.perf_counter() - started)
        grown.append((memory().rss - before) / 1e6)
        time.sleep(max(FRAME_SECONDS - frames[-1], 0))
    slow = statistics.quantiles(frames, n=100, method="inclusive")[-1]
    print(
        f"{make.__name__:<11} opens in {opening * 1000:,.0f} ms; a frame takes "
        f"{statistics.median(frames) * 1000:.1f} ms, 99% under {slow * 1000:.1f} ms; memory grows "
        f"by {grown[len(grown) // 2]:,.0f} MB halfway and {grown[-1]:,.0f} MB at the end"
    )


def main():
    app, count = QApplication(), int(sys.argv[1]) if sys.argv[1:] else 2000
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder, f"{number}.png") for number in range(count)]
        bands = [PIL.Image.effect_noise((64, 64), 80).resize((512, 512)) for _ in "RGB"]
        PIL.Image.merge("RGB", bands).save(files[0])
        for file in files[1:]:
            file.hardlink_to(files[0])
        for make in (wall, plain_list):
            scroll(app, make, files)


if __name__ == "__main__":
    main()
