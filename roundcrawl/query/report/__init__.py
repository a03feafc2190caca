"""One HTML page about a crawl, with no script and no request."""
