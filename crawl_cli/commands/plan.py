"""`roundcrawl plan`."""

from argparse import Namespace

from crawl_cli.output.facts import Fact, write_facts, write_json
from crawl_cli.output.terminal import say
from crawl_cli.stores import command_for, location_of
from roundcrawl.model.wording import counted
from roundcrawl.operate import plan as planning
from roundcrawl.operate.preflight import check_extraction
from roundcrawl.operate.recorded_settings import open_store
from roundcrawl.operate.text_changes import TextChanges
from roundcrawl.operate.verdicts import UrlCount


def plan(args: Namespace) -> None:
    found = open_store(location_of(args), args.config, args.set)
    check_extraction(found.store.settings)
    made = planning.plan(found.store)
    if args.json:
        write_json(made.as_json())
        return
    if_unchanged = "no recorded setting differs" if found.store.head().settings else "none are recorded"
    write_facts(
        [
            ("Settings", made.settings or [if_unchanged]),
            _fact("Admitted", made.urls_admitted, "URL", "that the rules left out, to be fetched"),
            _fact("Excluded", made.urls_excluded, "URL", "no longer to be fetched"),
            _fact("Tried again", made.urls_retried, "URL", "that failed or was held back, to be tried again"),
            _fact("Outside", made.documents_outside, "document", "that the rules leave out, kept until `prune`"),
            *(_use_facts(made) if found.store.settings.use else ()),
            ("Changed", _changed(made.text)),
        ]
    )
    steps = {
        "crawl": made.settings or made.urls_admitted.count or made.urls_excluded.count or made.urls_retried.count,
        "prune": made.documents_outside.count,
        "reprocess": made.text.changed,
    }
    if commands := [f"  {command_for(args, name)}" for name, is_called_for in steps.items() if is_called_for]:
        say("Nothing has been fetched or written. To go ahead:", *commands)


def _use_facts(made: planning.PlannedChanges) -> list[Fact]:
    return [
        _fact("Refused", made.documents_refused, "document", "that the site refuses for this use, to be removed"),
        _fact("Unchecked", made.documents_unchecked, "document", "that an unread TDMRep file may yet refuse"),
    ]


def _fact(label: str, rows: UrlCount, noun: str, meaning: str) -> Fact:
    if not rows.count:
        return label, ["none"]
    examples = [f"  {example.url} ({example.reason})" for example in rows.examples]
    return label, [f"{counted(rows.count, noun)} {meaning}", *examples, "  ..." * rows.is_cut]


def _changed(text: TextChanges) -> list[str]:
    if not text.stale:
        return ["none"]
    total = f"{'about ' * text.is_estimate}{counted(text.changed, 'document')}, of the {text.stale:,} to be reprocessed"
    lines = [total + f", judging by a sample of {text.sampled:,}" * text.is_estimate]
    for example in text.examples:
        lines += [f"  {example.url}", *(f"    {line}" for line in example.diff)]
    return lines
