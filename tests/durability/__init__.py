"""Crashes and faults, across all packages."""
