"""A graph as the Python script that builds it."""

from wireloom.export_python.script import python_script

__all__ = ["python_script"]
