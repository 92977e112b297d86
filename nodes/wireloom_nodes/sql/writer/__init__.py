"""Writing a query for a question, with the help that a small model needs."""
