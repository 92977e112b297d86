"""The nodes with which a graph has a model draft another graph."""

from wireloom.pack import Pack
from wireloom_nodes.authoring.nodes import draft_brief, draft_graph

pack = Pack([draft_brief, draft_graph])
