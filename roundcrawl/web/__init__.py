"""The web's standards, with no I/O."""
