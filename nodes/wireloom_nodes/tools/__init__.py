"""The tools of MCP servers."""

from wireloom.pack import Pack
from wireloom_nodes.tools.node import mcp, mcp_tool
from wireloom_nodes.tools.server import KIND

pack = Pack([mcp, mcp_tool], [KIND])
