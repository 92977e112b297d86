"""The panel under the canvas: what a run did, and why."""

from wireloom_editor.panels.run.panel import RunPanel

__all__ = ["RunPanel"]
