"""Seeing the agents that a run spawns, and keeping one."""
