"""The `http` node."""
