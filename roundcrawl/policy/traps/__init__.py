"""Finds the URL patterns of a host that are not worth their requests: endless ones, and those that yield nothing."""
