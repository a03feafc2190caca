"""From a body to its text, metadata and links, in worker processes that can be killed."""
