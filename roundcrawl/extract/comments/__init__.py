"""Readers' comments: `finding.py` takes them out of a page, and `writing.py` makes parts of each."""
