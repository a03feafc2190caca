"""What judging decides about a visit, and saving carries out."""

from collections.abc import Sequence
from dataclasses import dataclass

from roundcrawl.extract.parsing import ParsedPage
from roundcrawl.model.records import Host, Outlinks, Record, Url
from roundcrawl.net.exchange import Response


@dataclass(frozen=True)
class VisitOutcome(Record):
    """A URL before and after its visit, and all that is to be stored or queued because of it."""

    before: Url
    after: Url
    host: Host | None = None  # its record, if the answer changes it
    page: ParsedPage | None = None
    stores_page: bool = False  # `page` is written down, as a candidate for the URL's document
    response: Response | None = None  # set if it is to be stored
    rendered_html: bytes = b""  # stored with `response`
    links: Sequence[Outlinks] = ()
    is_retried: bool = False  # in this batch, at `after.next_due_at`
    sets_cookie: bool = False  # on a redirect
    queued_again: Url | None = None  # another URL, which may answer now that we have a cookie
    counts_as_page: bool = False  # against the limit on pages
    is_checked: bool = False  # a page came, or word that it is the same
    is_error: bool = False  # although the request went well
