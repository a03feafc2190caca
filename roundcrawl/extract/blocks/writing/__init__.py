"""Writes the blocks that are kept as plain text and as Markdown."""
