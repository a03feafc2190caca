"""The web's standards, with no I/O: URLs, robots.txt, sitemaps, headers and HTML."""
