"""Asking before the first run of what the user did not type here."""
