"""The roundcrawl command."""
