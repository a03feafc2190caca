"""Decisions, with no I/O: scope, pace, priority, revisits, traps and copies. Each is handed the time."""
