"""The everyday nodes: text, files, data, the web and flow."""

from wireloom.pack import Pack
from wireloom_nodes.data import codes, flow, lists, reading, text, writing
from wireloom_nodes.data.web import node as web

pack = Pack(
    [
        text.template,
        text.split,
        text.join,
        text.regex_find,
        text.regex_replace,
        reading.read,
        reading.read_data,
        reading.read_table,
        reading.read_image,
        reading.list_files,
        reading.file_name,
        writing.write,
        codes.parse_json,
        lists.number_range,
        lists.table,
        lists.cross_table,
        lists.interleave,
        codes.to_base64,
        codes.from_base64,
        web.http,
        flow.first,
        flow.compare,
    ],
    kinds=[web.KIND],
)
