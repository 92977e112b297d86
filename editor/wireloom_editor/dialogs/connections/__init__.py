"""The user's model and image servers: set them up, test them, and see or pull their models."""

from wireloom_editor.dialogs.connections.dialog import ConnectionsDialog

__all__ = ["ConnectionsDialog"]
