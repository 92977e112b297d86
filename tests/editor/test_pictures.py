import sys
import threading
from pathlib import Path

import PIL.Image
import pytest
from PySide6.QtCore import QMimeData, QPoint, QPointF, Qt, QUrl
from PySide6.QtGui import QColor, QGuiApplication, QImage, QWheelEvent
from PySide6.QtWidgets import QApplication

from support.editor import click, double_click, drag, drop, texts, until
from support.graphs import run
from support.image_servers import png, sent_picture
from support.models import painter
from wireloom import extras
from wireloom.settings import load_settings
from wireloom.values import Image
from wireloom_editor.pictures import actions, decoding
from wireloom_editor.pictures.shots import Shot
from wireloom_editor.pictures.wall import Wall
from wireloom_nodes.clients.image import embedded

PAINT = "nodes: {paint: {type: image, with: {prompt: a cat, width: 64, height: 64}}}"


def as_file(path):
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(Path(path).absolute())])
    return data


def copy_a_picture():
    picture = QImage(8, 4, QImage.Format.Format_RGB32)
    picture.fill(QColor("red"))
    QGuiApplication.clipboard().setImage(picture)


@pytest.fixture(autouse=True)
def clipboard(qapp):
    yield
    QGuiApplication.clipboard().clear()


def cell(wall, row):
    return wall.visualRect(wall.model().index(row, 0)).center()


@pytest.fixture
def gallery(open_editor, a1111):
    editor = open_editor(PAINT.replace("prompt:", "count: 3, prompt:"))
    editor.run()
    editor.pick("Run panel tabs", "Pictures")
    return editor, editor.find("Pictures")


def test_one_click_keeps_the_seed_and_another_frees_it(open_editor, a1111):
    editor = open_editor(PAINT)
    editor.select("paint")
    first = editor.run().state.states["paint"].outputs
    editor.click("Keep the seed")
    assert editor.graph.nodes["paint"].values["seed"] == first["seed"]
    assert editor.run().state.states["paint"].outputs["image"] == first["image"]
    editor.click("Free the seed")
    assert "seed" not in editor.graph.nodes["paint"].values


def test_the_seeds_of_all_items_are_kept(open_editor, a1111):
    editor = open_editor(PAINT.replace("a cat", "[cat, dog]").replace("with", "each: prompt, with"))
    editor.select("paint")
    first = editor.run().state.states["paint"].outputs["seed"]
    editor.command("Keep the seed")
    again = editor.finish(lambda: editor.runs.redo("paint"))
    assert (again.state.states["paint"].outputs["seed"], len(a1111.jobs)) == (first, 4)


def test_the_gallery_keeps_the_seed_of_the_chosen_picture(gallery, a1111):
    editor, wall = gallery
    assert len(wall.shots) == 3
    click(wall.viewport(), cell(wall, 2))
    editor.click("Keep the seed", editor.tab.run_panel)
    assert editor.graph.nodes["paint"].values["seed"] == a1111.jobs[2]["seed"]


def test_compared_pictures_zoom_together(gallery):
    editor, wall = gallery
    click(wall.viewport(), cell(wall, 0))
    click(wall.viewport(), cell(wall, 1), Qt.KeyboardModifier.ControlModifier)
    editor.click("Compare")
    left, right = (frame.view for frame in editor.dialog().frames)
    until(lambda: left.caption and right.caption and texts(editor.front).count("Steps: 20") == 2)
    at, keys = QPointF(left.rect().center() + QPoint(50, 0)), Qt.KeyboardModifier.NoModifier
    under = left.share_at(at)
    turn = QPoint(), QPoint(0, 480), Qt.MouseButton.NoButton, keys, Qt.ScrollPhase.NoScrollPhase
    QApplication.sendEvent(left, QWheelEvent(at, at, *turn, False))
    assert right.zoom == left.zoom > 2
    assert (right.share_at(at) - under).manhattanLength() < 0.01
    editor.press("Right")
    assert editor.front.frames[1].shot is wall.shots[2]


def test_a_dragged_picture_is_a_file_that_remembers(gallery):
    editor, wall = gallery
    (url,) = actions.as_files(wall.shots[1:2]).urls()
    assert Path(url.toLocalFile()).read_bytes() == wall.shots[1].image.data
    double_click(wall.viewport(), cell(wall, 1))
    until(lambda: f"Seed: {wall.shots[1].seed}" in texts(editor.dialog()))


def test_pictures_can_be_saved_without_what_they_remember(gallery):
    editor, wall = gallery
    actions.menu_for(wall, wall.shots[:1], wall.look).popup(QPoint())
    editor.choose("Save without")
    editor.choose_file(Path("bare.png").absolute())
    until(Path("bare.png").exists)
    assert not Image(Path("bare.png")).to_pil().info


def test_two_thousand_pictures_cost_only_those_in_view(qtbot, monkeypatch):
    threads, decode = [], decoding.decode
    monkeypatch.setattr(decoding, "_KEPT", 40)
    monkeypatch.setattr(
        decoding, "decode", lambda *it: threads.append(threading.current_thread()) or decode(*it)
    )
    data = png(PIL.Image.new("RGB", (8, 8)))
    shots = [Shot(Image(data if row else b"damaged"), str(row)) for row in range(2000)]
    qtbot.addWidget(wall := Wall())
    wall.resize(700, 400)
    wall.show_shots(shots)
    wall.show()
    for row in range(0, 2000, 300):
        wall.scrollTo(wall.model().index(row, 0), Wall.ScrollHint.PositionAtTop)
        in_view = {id(shot.image) for shot in shots[row : row + 6]}
        until(lambda in_view=in_view: in_view <= wall.thumbnails.made.keys())
    assert len(wall.thumbnails.made) <= 40 < len(threads) < 200
    assert threading.main_thread() not in threads


def test_a_pasted_picture_is_saved_beside_the_graph(open_editor):
    editor = open_editor(PAINT)
    copy_a_picture()
    editor.select()
    editor.press("Ctrl+V")
    path = until(lambda: editor.graph.nodes.get("picture")).values["path"]
    assert path.startswith("pictures/pasted-")
    assert Image(Path(path)).to_pil().convert("RGB").getcolors() == [(32, (255, 0, 0))]
    editor.select("paint")
    click(editor.find("image"))
    editor.press("Ctrl+V")
    assert until(lambda: editor.graph.nodes["paint"].values.get("image")) == path
    assert editor.find("Thumbnail of image").pixmap().width() == 8


def test_a_dropped_picture_brings_its_graph_back_or_is_a_nodes_source(open_editor, a1111):
    made = run(painter("a heron", width=16, height=16))
    made["image"].save("heron.png")
    editor = open_editor("nodes: {}")
    canvas = editor.canvas
    drop(canvas.viewport(), QPoint(200, 100), as_file("heron.png"))
    assert until(lambda: editor.graph.nodes.get("paint")).values["seed"] == made["seed"]
    drop(
        canvas.viewport(),
        canvas.mapFromScene(canvas.board.rects["paint"].center()),
        as_file("heron.png"),
    )
    assert until(lambda: editor.graph.nodes["paint"].values.get("image")) == "heron.png"


def test_a_dropped_picture_from_forge_offers_a_node_with_its_settings(open_editor):
    text = "a fox\nSteps: 31, Sampler: Euler a, CFG scale: 5, Seed: 8, Size: 64x32"
    Path("fox.png").write_bytes(png(PIL.Image.new("L", (1, 1)), parameters=text))
    editor = open_editor("nodes: {say: {type: template, with: {template: hi}}}")
    drop(editor.canvas.viewport(), QPoint(20, 20), as_file("fox.png"))
    until(editor.canvas.picker.isVisible)
    editor.press("Return")
    node = until(lambda: editor.graph.nodes.get("paint"))
    assert (node.type, node.values["prompt"], node.values["steps"]) == ("image", "a fox", 31)


def test_a_painted_mask_reaches_the_server(open_editor, a1111):
    PIL.Image.new("RGB", (64, 64), "blue").save("photo.png")
    editor = open_editor(PAINT.replace("prompt:", "image: photo.png, prompt:"))
    editor.select("paint")
    editor.click("Paint a mask…")
    view = editor.dialog().view
    until(lambda: view.caption)
    assert not editor.find("Use this mask").isEnabled()

    def stroke(y, **how):
        box = view.target()
        ends = (box.topLeft() + QPointF(x * box.width(), y * box.height()) for x in (0.2, 0.8))
        drag(view, *ends, **how)

    for y in (0.25, 0.5, 0.75):
        stroke(y)
    editor.press("Ctrl+Z")
    stroke(0.5, button=Qt.MouseButton.RightButton)
    editor.click("Use this mask")
    until(lambda: "mask" in editor.graph.nodes["paint"].values)
    editor.run()
    mask = sent_picture(a1111.jobs[0]["mask"]).convert("L")
    assert [mask.getpixel((32, y)) for y in (2, 16, 32, 48)] == [0, 255, 0, 0]
    editor.click("Paint a mask…")
    until(lambda: not editor.dialog().view.is_empty)


def test_with_no_server_one_click_installs_and_paints_here(open_editor, monkeypatch, tmp_path):
    async def paint(self, run, job, seed):
        return Image(png(PIL.Image.new("RGB", (8, 8)))), {"seed": seed}

    async def find(self, run, *_):
        return tmp_path

    monkeypatch.setattr(extras, "extras", lambda: {"images": ["no-such-library"]})
    monkeypatch.setattr(
        extras, "install_command", lambda _: [sys.executable, "-c", "open('ran', 'w')"]
    )
    monkeypatch.setattr(embedded.weights, "on_disk", lambda *_: None)
    monkeypatch.setattr(embedded, "require_libraries", lambda: Path("ran").stat())
    monkeypatch.setattr(embedded.Embedded, "_find", find)
    monkeypatch.setattr(embedded.Embedded, "paint", paint)
    editor = open_editor(PAINT)
    editor.run()
    said = []
    job = editor.finish(lambda: said.append(editor.answer("Download and paint")))
    assert "LCM_Dreamshaper_v7, 4.3 GB" in said[0]
    assert job.state.run.status == "done"
    assert load_settings().defaults == {"image": "diffusers"}
