"""Embeddings, and searching documents by them."""

from wireloom.pack import Pack
from wireloom_nodes.search import citing, nodes

pack = Pack([nodes.search, citing.cited_answer, nodes.chunk, nodes.embed])
