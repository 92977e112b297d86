"""Pictures."""

from wireloom.pack import Importer, Pack
from wireloom_nodes.clients.image import KINDS, connections
from wireloom_nodes.image.editing import caption, contact_sheet, crop, resize
from wireloom_nodes.image.node import image
from wireloom_nodes.image.upscaling import upscale
from wireloom_nodes.image.workflow import comfyui, translate

pack = Pack(
    [image, upscale, resize, crop, caption, contact_sheet, comfyui],
    KINDS,
    connections,
    [Importer("ComfyUI workflow", translate)],
)
