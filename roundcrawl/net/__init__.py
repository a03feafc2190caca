"""Every outbound request."""
