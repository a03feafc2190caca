"""Every file."""
