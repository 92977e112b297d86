"""Conversations between models, agents, procs and people."""

from wireloom.pack import Pack
from wireloom_nodes.conversation.chat import chat
from wireloom_nodes.conversation.person import ask
from wireloom_nodes.conversation.teams import broadcast, relay

pack = Pack([chat, relay, broadcast, ask])
