"""How the command writes to a terminal or a pipe. Crawled text stays text there."""
