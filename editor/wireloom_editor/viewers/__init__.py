"""Showing a value of any type and size. Its text stays text, and nothing is ever fetched."""

from wireloom_editor.viewers.base import Referrer
from wireloom_editor.viewers.view import ValueView

__all__ = ["Referrer", "ValueView"]
