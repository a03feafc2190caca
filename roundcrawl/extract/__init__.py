"""From a body to its text and links."""
