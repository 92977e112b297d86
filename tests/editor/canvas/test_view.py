import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QNativeGestureEvent, QPointingDevice, QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QApplication

from support.editor import NO_KEYS, click, until
from wireloom_editor import theme

NO_BUTTON, PHASE = Qt.MouseButton.NoButton, Qt.ScrollPhase


def scroll(hand, at, pixels, turn, phase):
    place = (QPointF(at), hand.surface.mapToGlobal(QPointF(at)))
    event = QWheelEvent(*place, pixels, turn, NO_BUTTON, NO_KEYS, phase, False)
    QApplication.sendEvent(hand.surface, event)


def grid(count):
    nodes = {f"n{i}": {"type": "template", "with": {"template": "hi"}} for i in range(count)}
    layout = {name: [300 * (i % 20), 200 * (i // 20)] for i, name in enumerate(nodes)}
    return {"nodes": nodes, "layout": layout}


def test_the_wheel_and_a_pinch_zoom_about_the_pointer(open_canvas):
    _, hand = open_canvas()
    at, zoom = hand.title("c"), hand.canvas.zoom
    scroll(hand, at, QPoint(), QPoint(0, 120), PHASE.NoScrollPhase)
    assert hand.canvas.zoom == pytest.approx(zoom * 1.15)
    kind, device = Qt.NativeGestureType.ZoomNativeGesture, QPointingDevice.primaryPointingDevice()
    pinch = QNativeGestureEvent(kind, device, 2, at, at, at, -0.5, QPointF())
    QApplication.sendEvent(hand.surface, pinch)
    assert hand.canvas.zoom == pytest.approx(zoom * 1.15 / 2)
    assert (hand.title("c") - at).manhattanLength() <= 3


def test_two_fingers_the_middle_button_and_space_pan(open_canvas):
    editor, hand = open_canvas()
    at, step = hand.title("b"), QPoint(-20, 32)
    scroll(hand, at, step, step * 2, PHASE.ScrollUpdate)
    hand.drag(hand.title("b"), hand.title("b") + step, button=Qt.MouseButton.MiddleButton)
    QTest.keyPress(editor.activate(), Qt.Key.Key_Space)
    hand.drag(hand.title("b"), hand.title("b") + step)
    QTest.keyRelease(editor.activate(), Qt.Key.Key_Space)
    assert (hand.title("b") - at - step * 3).manhattanLength() <= 3
    assert editor.document.undo.count() == 0


def test_a_large_graph_has_items_only_near_the_view_and_a_minimap(open_canvas):
    editor, hand = open_canvas(grid(400))
    stage, minimap = hand.canvas.stage, hand.canvas.chrome.minimap
    assert not stage.cards
    hand.click(hand.title("n210"))
    assert editor.document.selection == ("n210",)
    editor.press("F")
    assert "n210" in stage.cards and len(stage.cards) < 60
    until(minimap.isVisible)
    click(minimap, QPoint(35, 12))
    assert "n0" in stage.cards and "n210" not in stage.cards
    editor.press("M")
    assert not minimap.isVisible()


def test_a_far_off_card_and_a_very_tall_one_are_shown(open_canvas):
    many = {"type": "template", "with": {"template": "".join(f"{{{{p{n}}}}}" for n in range(2000))}}
    nodes = {"tall": many, "far": {"type": "llm"}}
    editor, hand = open_canvas({"nodes": nodes, "layout": {"tall": [0, 0], "far": [1e12, -1e12]}})
    hand.canvas.look(QPointF(), 2.5)
    hand.picture()
    assert 0 < hand.canvas.stage.cards["tall"].pixmap().height() < 10_000
    editor.press("Ctrl+L", "Ctrl+F")
    editor.type("far\n")
    assert hand.surface.rect().contains(hand.title("far"))


def test_the_canvas_follows_the_theme(open_canvas):
    _, hand = open_canvas()
    before = theme.mode()
    try:
        for mode in ("light", "dark"):
            theme.apply(mode)
            picture = hand.picture()
            for point in (hand.nowhere, hand.title("a") + QPoint(50, 0)):
                assert (picture.pixelColor(point).lightness() > 128) == (mode == "light")
    finally:
        theme.apply(before)


def test_arrows_select_and_the_selection_is_put_in_words(open_canvas):
    editor, hand = open_canvas()
    editor.select("a")
    editor.press("Right")
    assert hand.canvas.accessibleDescription() == "b: template"
    editor.press("Ctrl+Right")
    assert hand.canvas.accessibleDescription() == "2 items selected"
    buttons = [one for one in hand.canvas.findChildren(QAbstractButton) if one.isVisible()]
    assert buttons and all(one.accessibleName() for one in buttons)
