"""Runs a page's scripts in a browser that has no network. The caller answers each of its requests."""
