"""The editor for a node's source code."""
