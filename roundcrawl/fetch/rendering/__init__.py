"""Renders a page within its visit. The browser has no network: the cache or the gate answers each of its requests."""
