"""Graph files in JSON and YAML: reading with line numbers, and saving only what changed."""

from wireloom.formats.graph_file import (
    SUFFIXES,
    ChangedOnDisk,
    GraphFile,
    dump_graph,
    parse_graph,
    read_graph,
    read_source,
    save_graph,
)
from wireloom.formats.json_text import dump_json, parse_json
from wireloom.formats.spans import SyntaxFault
from wireloom.formats.yaml_read import parse_yaml
from wireloom.formats.yaml_write import dump_yaml

__all__ = [
    "SUFFIXES", "ChangedOnDisk", "GraphFile", "SyntaxFault", "dump_graph", "dump_json",
    "dump_yaml", "parse_graph", "parse_json", "parse_yaml", "read_graph", "read_source",
    "save_graph",
]  # fmt: skip
