"""Language models."""

from wireloom.pack import Pack
from wireloom_nodes.clients import chat
from wireloom_nodes.llm.node import llm

pack = Pack([llm], chat.KINDS, chat.connections)
