"""The editor's own edits. Like the engine's, each returns a new graph or raises, without Qt."""
