"""Clients of outside services: one small interface for each role, and a file per service."""
