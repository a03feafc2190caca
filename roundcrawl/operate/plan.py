"""The command `plan`: what the given settings would change in a store. It sends no request, and writes nothing."""

from dataclasses import asdict, dataclass
from typing import Any

from roundcrawl.corpus.uses import judge_pages, live_statements, stated_rules
from roundcrawl.frontier.intake.new_rules import changed_hosts, to_retry
from roundcrawl.operate.text_changes import TextChanges, text_changes
from roundcrawl.operate.verdicts import UrlCount, UrlVerdicts, verdicts_on
from roundcrawl.policy.rule_changes import rule_change
from roundcrawl.settings.record import RecalledSettings, SettingsRecord, differences
from roundcrawl.settings.rules import Rules
from roundcrawl.store.schema import CATALOG, HOSTS
from roundcrawl.store.sql import queries_beside, query
from roundcrawl.store.store import Store
from roundcrawl.upgrade.settings import last_rules
from roundcrawl.web.uses import AI_USES

_sql = queries_beside(__file__)


@dataclass(frozen=True)
class PlannedChanges:
    """What the next crawl would do differently under the given settings."""

    settings: list[str]  # what differs from the record
    urls_admitted: UrlCount
    urls_excluded: UrlCount
    urls_retried: UrlCount
    documents_outside: UrlCount
    documents_refused: UrlCount
    documents_unchecked: UrlCount  # whose TDMRep file has yet to be read
    text: TextChanges

    def as_json(self) -> dict[str, Any]:
        parts = {name: value for name, value in vars(self).items() if isinstance(value, UrlCount)}
        examples = {name: list(map(asdict, part.examples)) for name, part in parts.items()}
        return {
            "settings": self.settings,
            **{name: part.count for name, part in parts.items()},
            "documents_changed": self.text.changed,
            "documents_stale": self.text.stale,
            "documents_sampled": self.text.sampled,
            "examples": examples | {"documents_changed": list(map(asdict, self.text.examples))},
        }


def plan(store: Store) -> PlannedChanges:
    """Compare `store.settings` with what the store holds."""
    with verdicts_on(store) as verdicts:
        recorded, given = verdicts.head.settings, SettingsRecord.of(store.settings)
        # Without a file, what is not recorded is missing here, and has not been dropped: a crawl would ask for it.
        lacks = store.settings.lacks if isinstance(store.settings, RecalledSettings) else []
        given = SettingsRecord(values=given.values, withheld=[*given.withheld, *lacks])
        return PlannedChanges(
            settings=differences(recorded.safe(), given) if recorded else [],
            urls_admitted=verdicts.admitted(),
            urls_excluded=verdicts.excluded(),
            urls_retried=UrlCount(0, []) if lacks else _retried(verdicts),
            documents_outside=verdicts.documents_outside(),
            documents_refused=_refused(verdicts),
            documents_unchecked=_unchecked(verdicts),
            text=text_changes(verdicts.db, verdicts.head),
        )


def _refused(verdicts: UrlVerdicts) -> UrlCount:
    db, head = verdicts.db, verdicts.head
    if not db.settings.use:
        return UrlCount(0, [])
    pages = live_statements(db, head, query("FROM entries WHERE standing = 'kept'", entries=db.current(CATALOG, head)))
    rows = (row for batch in judge_pages(db, head, pages, stated_rules(db, head)) for row in batch)
    refused = {row["url"]: str(row["refusal"]) for row in rows if row["refusal"]}
    return verdicts.counted(db.load({"url": list(refused), "reason": list(refused.values())}))


def _unchecked(verdicts: UrlVerdicts) -> UrlCount:
    db, head = verdicts.db, verdicts.head
    if AI_USES.isdisjoint(db.settings.use):
        return UrlCount(0, [])
    return verdicts.counted(_sql("without_tdmrep", catalog=db.current(CATALOG, head), hosts=db.current(HOSTS, head)))


def _retried(verdicts: UrlVerdicts) -> UrlCount:
    db, head = verdicts.db, verdicts.head
    change = rule_change(last_rules(head, db.settings), Rules.of(db.settings))
    urls = to_retry(verdicts.urls, change, changed_hosts(db, verdicts.urls, change))
    return verdicts.counted(query("SELECT url, reason FROM urls WHERE refusal IS NULL", urls=urls))
