"""The graph as cards and wires, and the gestures that edit it."""

from wireloom_editor.canvas.widget import Canvas

__all__ = ["Canvas"]
