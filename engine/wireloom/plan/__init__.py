"""From a graph to something that can run: types resolved, faults found, nodes in order."""

from wireloom.plan.described import Described
from wireloom.plan.planner import Plan, Planned, Scope, plan_file, plan_graph
from wireloom.plan.sources import Sources
from wireloom.plan.topology import ancestors, descendants, generations, offered, stale
from wireloom.plan.wires import misfit

__all__ = [
    "Described", "Plan", "Planned", "Scope", "Sources", "ancestors", "descendants", "generations",
    "misfit", "offered", "plan_file", "plan_graph", "stale",
]  # fmt: skip
