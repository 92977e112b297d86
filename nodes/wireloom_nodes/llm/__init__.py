"""Language models."""

from wireloom.pack import Pack
from wireloom_nodes.clients import chat
from wireloom_nodes.llm.node import classify, llm

pack = Pack([llm, classify], chat.KINDS, chat.connections)
