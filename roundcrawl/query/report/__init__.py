"""One HTML page about a crawl, with no script and no request."""

from roundcrawl.query.report.page import report_page

__all__ = ["report_page"]
