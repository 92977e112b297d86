"""Agents made while a graph runs, and the society in which they message each other."""

from wireloom.pack import Pack
from wireloom_nodes.spawn.nodes import sandbox, send, spawn

pack = Pack([spawn, send, sandbox])
