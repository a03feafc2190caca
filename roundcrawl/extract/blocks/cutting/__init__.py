"""Cuts a parsed page into blocks, and notes what its markup says of each."""
