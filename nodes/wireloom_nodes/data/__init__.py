"""The everyday nodes: text, files, data, the web and flow."""

from wireloom.pack import Pack
from wireloom_nodes.data import flow, text

pack = Pack([text.template, flow.first])
