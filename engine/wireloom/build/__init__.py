"""Writing a graph in Python."""

from wireloom.build.builder import Builder, NodeHandle, Wire

__all__ = ["Builder", "NodeHandle", "Wire"]
