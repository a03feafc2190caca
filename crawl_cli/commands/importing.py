"""`roundcrawl import`: takes the responses in WARC and WACZ files."""

from argparse import Namespace

from crawl_cli.output.terminal import say
from crawl_cli.stores import open_from_flags
from roundcrawl.errors import InputError
from roundcrawl.model.reasons import MEANINGS, Reason
from roundcrawl.model.wording import counted
from roundcrawl.operate.controls import Operator
from roundcrawl.operate.imports.archive import Archive
from roundcrawl.operate.imports.importer import Importer
from roundcrawl.operate.imports.records import find_files
from roundcrawl.operate.preflight import check_extraction
from roundcrawl.operate.seeding import Seeds
from roundcrawl.operate.startup import add_seeds, report_recorded
from roundcrawl.rounds.runner import Runner
from roundcrawl.store import leases


def import_files(args: Namespace) -> int:
    """Read all files before the store is touched. A fault in one gives the status 1, once the rest is saved."""
    found = open_from_flags(args, replaces_demo=True)
    store = found.store
    check_extraction(store.settings)
    archive = Archive(find_files(args.files), store.settings)
    if not archive.chosen and not archive.left_out:
        raise InputError(
            " ".join(archive.faults) or "these files have no response in them, as WET and WAT files have none"
        )
    report_recorded(found, add_seeds(Operator(store), Seeds(0, []), say), say)
    if (lease := store.blobs.try_lease(leases.CRAWL)) is None:
        say("A crawl or another import is running on this store. Waiting for it to end.")
    with lease or leases.wait_for(store, leases.CRAWL) as held, Runner(store.under(held)) as runner:
        importer = Importer(runner, archive)
        importer.run(lambda done: say(f"Read {done:,} of {counted(archive.chosen, 'URL')}."))
    say(f"Took {counted(importer.outcomes.pop(None, 0), 'page')}.")
    others = {MEANINGS[Reason(reason or "")]: count for reason, count in importer.outcomes.most_common()}
    for heading, counts in (("Noted, with no new page:", others), ("Left out:", dict(importer.left_out.most_common()))):
        if counts:
            say(heading, *(f"{count:>9,}  {why}" for why, count in counts.items()))
    if importer.undated:
        say(f"{counted(importer.undated, 'response')} had no date or one in the future, and got the present time.")
    say(*archive.faults)
    return 1 if archive.faults else 0
