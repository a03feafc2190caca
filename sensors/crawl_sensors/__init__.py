"""Dagster sensors: they read the store and request runs, and never fetch."""
