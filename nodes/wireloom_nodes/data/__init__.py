"""The everyday nodes: text, files, data, the web and flow."""

from wireloom.pack import Pack
from wireloom_nodes.data import flow, reading, text, writing

pack = Pack(
    [
        text.template,
        reading.read,
        reading.read_data,
        reading.read_table,
        reading.read_image,
        reading.list_files,
        reading.file_name,
        writing.write,
        flow.first,
    ]
)
