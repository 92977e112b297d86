"""Pictures."""

from wireloom.pack import Pack
from wireloom_nodes.clients.image import KINDS, connections
from wireloom_nodes.image.node import image

pack = Pack([image], KINDS, connections)
