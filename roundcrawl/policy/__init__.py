"""Decisions, with no I/O: each is handed the time."""
