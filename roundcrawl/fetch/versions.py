"""A round holds one version of a page. This rejects the others that a batch has written down."""

from collections.abc import Collection, Mapping

from roundcrawl.model.reasons import Reason
from roundcrawl.model.records import Purpose, Url
from roundcrawl.store.candidates import Candidates
from roundcrawl.store.schema import OUTLINKS, PAGES, RESPONSES


def keep_last_versions(batch: Candidates, urls: Mapping[int, Url], pinged: Collection[int]) -> None:
    """Where a ping has had a page fetched again, keep only what its last visit gave."""
    # The review needs the text of a page that says noindex, to tell the owner's word from a stand-in.
    batch.reject(PAGES, [key for key in pinged if not urls[key].content_hash and urls[key].reason != Reason.NOINDEX])
    batch.keep_latest(PAGES, pinged)
    batch.keep_latest(OUTLINKS, pinged)


def keep_used_bodies(batch: Candidates, urls: Mapping[int, Url], ids: Collection[int]) -> None:
    """Of the bodies of `ids`, keep the one that the text came from, or else the last one that could not be parsed.

    A file is stored before it is parsed. It may then say noindex, or the batch may be stopped first.
    """
    parsed_at = {each.url_id: each.fetched_at for each in batch.versions(PAGES, ids) if urls[each.url_id].content_hash}
    pageless = (urls[key] for key in ids if key not in parsed_at and urls[key].purpose == Purpose.PAGE)
    batch.reject(RESPONSES, [url.url_id for url in pageless if not (url.reason or "").startswith("parse_")])
    batch.keep_latest(RESPONSES, ids, until=parsed_at)
