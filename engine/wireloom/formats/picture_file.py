"""A picture as a graph file: the graph that it carries, or one node from its `parameters`."""

from collections.abc import Mapping
from typing import Any

from wireloom.errors import WireloomError
from wireloom.formats import infotext, png
from wireloom.formats.json_text import dump_json
from wireloom.graph import Graph, Node, Ref, to_data
from wireloom.settings import Limits

SUFFIX = ".png"
GRAPH_KEY = "wireloom"


def graph_text(data: bytes, limits: Limits) -> str:
    """The JSON of the graph that made this picture."""
    try:
        if own := png.read_text(data, GRAPH_KEY, limits.graph_bytes):
            return own
        parameters = png.read_text(data, infotext.KEY, limits.graph_bytes)
    except ValueError as error:
        raise WireloomError(str(error)) from None
    values, others = infotext.read(parameters or "")
    if "prompt" not in values:
        raise WireloomError(
            "this picture does not say how it was made. Many sites and programs strip that; "
            "use the file as it was first saved."
        )
    return dump_json(to_data(_one_node(values, others))) + "\n"


def _one_node(values: Mapping[str, Any], others: list[str]) -> Graph:
    typed = {
        port: value.replace("{{", r"\{{") if isinstance(value, str) else value
        for port, value in values.items()
    }
    keys = {"help": f"The picture was also made with {'; '.join(others)}."} if others else {}
    node = Node("image", typed, keys=keys)
    return Graph(nodes={"paint": node}, outputs={"image": Ref("paint", "image")})
