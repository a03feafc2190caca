"""Keeps what a broken site answers out of the documents. The decisions are made in policy/holds."""
