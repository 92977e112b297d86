"""Windows that open over the editor."""
