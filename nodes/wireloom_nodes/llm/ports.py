"""The inputs that all nodes which ask a model have in common."""

from collections.abc import Iterable
from typing import Annotated, Any

from wireloom.graph import Node
from wireloom.pack import Need
from wireloom.signature import Hint
from wireloom.values import JSON
from wireloom_nodes.clients.chat import ROLE
from wireloom_nodes.clients.hub import HUB_NAME
from wireloom_nodes.clients.suggestions import connection_names
from wireloom_nodes.llm.choice import model_names

Prose = Annotated[str, Hint(multiline=True)]
ModelName = Annotated[str, Hint(suggest=model_names)]
ConnectionName = Annotated[str, Hint(advanced=True, suggest=connection_names(ROLE))]
Temperature = Annotated[float | None, Hint(minimum=0, maximum=2)]
Seed = Annotated[int | None, Hint(advanced=True, minimum=-1, maximum=2**63 - 1)]
WrittenSchema = Annotated[Any, JSON]


def named_model(node: Node) -> Iterable[Need]:
    """The embedded connection downloads a model that has a Hugging Face name."""
    if HUB_NAME.fullmatch(name := str(node.values.get("model") or "").strip()):
        yield Need("package", f"the model {name}")
