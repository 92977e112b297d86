"""A graph as a frozen value. `edits` has the functions that make changed copies."""

from wireloom.graph.control import CONTROL_KEYS, Condition, Control, Repeat, read_control
from wireloom.graph.data import FORMAT, from_data, to_data
from wireloom.graph.model import CALL_PORT, INPUTS, OUTPUTS, Graph, Node, Point, check_name
from wireloom.graph.refs import Ref, Source, refs_of

__all__ = [
    "CALL_PORT", "CONTROL_KEYS", "FORMAT", "INPUTS", "OUTPUTS", "Condition", "Control", "Graph",
    "Node", "Point", "Ref", "Repeat", "Source", "check_name", "from_data", "read_control",
    "refs_of", "to_data",
]  # fmt: skip
