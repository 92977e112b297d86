"""Files as values, and values as files. Nothing here is a node, so that other nodes can use it."""
