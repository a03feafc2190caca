"""Dagster sensors: they watch the store and the runs, request runs, and never fetch."""
