"""Graphs for other programs: over HTTP, as chat models, and as MCP tools."""
