"""Schemas as lists of fields: their editor, and their ports."""
