"""What comes before and after the rounds of a crawl, for the command and for `roundcrawl.crawl` alike."""

from collections.abc import Callable

from roundcrawl.errors import CrawlError, InputError
from roundcrawl.operate.controls import Operator
from roundcrawl.operate.preflight import check_extraction, check_fetching
from roundcrawl.operate.recorded_settings import OpenedStore
from roundcrawl.operate.seeding import Seeds
from roundcrawl.operate.startup import add_seeds, report_recorded
from roundcrawl.query.followers import catch_up_followers
from roundcrawl.settings.record import require_all_to_crawl
from roundcrawl.store.store import Store


def prepare_crawl(
    found: OpenedStore,
    seeds: Seeds,
    info: Callable[[str], None],
    warn: Callable[[str], None],
    *,
    how_to_seed: str,
    watch: bool = False,
) -> None:
    """Check everything that could stop the crawl, and only then make the store and post `seeds`."""
    store = found.store
    require_all_to_crawl(store.settings)
    check_extraction(store.settings)
    check_fetching(store.settings)
    if not seeds.count:
        head = store.head_if_any()
        if head is None and not watch:
            raise InputError(f"there is no crawl to resume at {store.blobs.location}: {how_to_seed}")
        if head and head.is_demo:
            raise InputError(f"{store.blobs.location} holds the demo, whose web is gone: {how_to_seed}")
    report_recorded(found, add_seeds(Operator(store), seeds, warn, crawls=True), info, crawls=True)
    if found.missing:
        warn(f"Going on without {', '.join(found.missing)}, which a store does not record. --config FILE gives them.")


def finish_crawl(store: Store) -> None:
    """Bring the followers of the feed up to date, and raise CrawlError if one stays behind."""
    if problems := catch_up_followers(store):
        raise CrawlError(f"the crawl is saved, but {problems[0]}")
