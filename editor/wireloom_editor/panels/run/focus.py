"""The node that the panel is about, and what is known of it."""

from typing import NamedTuple

from wireloom.events import NodeState
from wireloom.plan import Described, Plan
from wireloom_editor.runs import RunController
from wireloom_editor.runs.job import Job
from wireloom_editor.runs.results import Level
from wireloom_editor.viewers import Referrer
from wireloom_editor.viewers.base import Keys

NodePath = tuple[str, ...]
"""Names from a top-level node inwards. The run itself has none."""


def described_at(plan: Plan | None, path: NodePath) -> Described | None:
    node = None
    for name in path:
        if plan is None or name not in plan.nodes:
            return None
        node = plan.nodes[name].described
        plan = node.agent
    return node


class Focus(NamedTuple):
    """`whole` is the node's state, and `state` that of its picked item, round or try.

    `levels` are all the choices on the way, of which the last are its `own`.
    """

    path: NodePath
    job: Job | None
    whole: NodeState | None
    state: NodeState | None
    levels: list[Level]
    own: list[Level]

    @property
    def item(self) -> int | None:
        return next((level.picked for level in self.own if level.kind == "item"), None)

    def referrer(self, port: str) -> Referrer:
        def refer(keys: Keys) -> str:
            names = [key for key in keys if isinstance(key, str)]
            if any(not name or "." in name or name != name.strip() for name in names):
                return ""
            # A name maps over all items; a number would pick an item, so this one is named first.
            numbered = any(str(key).removeprefix("-").isdecimal() for key in keys)
            item = [self.item] if numbered and self.item is not None else []
            return ".".join(map(str, [self.path[-1], port, *item, *keys]))

        return refer


def focus_on(runs: RunController, path: NodePath) -> Focus:
    results = runs.results
    whole, levels = results.walk(path)
    state, own = results.descend(whole, entering=False) if whole and path else (whole, [])
    job = results.origins.get(path[0]) if path else results.latest
    return Focus(path, job, whole, state, [*levels, *own], own)
