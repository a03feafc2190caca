"""Sends a request that robots.txt allows: picks its address, waits for its turn, and records the outcome."""
