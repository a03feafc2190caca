"""What Dagster calls the parts of one crawl."""

import re
from dataclasses import dataclass

import dagster as dg

from roundcrawl.errors import InputError
from roundcrawl.rounds.outputs import RENDERED_PAGES
from roundcrawl.store.manifests import Stage

START_JOB, FETCH_JOB, MERGE_JOB, CRAWL_JOB = "start_round", "fetch_round", "merge_round", "crawl_documents"
ROUND_OP = "run_next_round"  # the one step of START_JOB
MATCH_JOB = "match_round"
COMMITTED_ROUND = "committed_round"
DOCUMENTS, CHUNKS, RECORDS, RANKS, DELTA_TABLE = "documents", "chunks", "records", "ranks", "delta_table"
ASSETS = (*Stage, RENDERED_PAGES, COMMITTED_ROUND, DOCUMENTS, CHUNKS, RECORDS, RANKS, DELTA_TABLE)


@dataclass(frozen=True)
class Names:
    """A crawl with a name has it in front of everything. The crawl of `crawl_assets.definitions` has none."""

    crawl: str | None = None
    prefixed: frozenset[str] = frozenset()  # more assets whose plain keys are not this crawl's to use

    def __post_init__(self) -> None:
        if self.crawl is not None and not re.fullmatch(r"[A-Za-z][A-Za-z0-9_]*", self.crawl):
            raise InputError(f"a crawl's name is a letter and then letters, digits or '_', not {self.crawl!r}")

    def of(self, name: str) -> str:
        """Return the full name of a job, op, sensor, schedule, resource or set of partitions."""
        return f"{self.crawl}_{name}" if self.crawl else str(name)

    def key(self, asset: str) -> dg.AssetKey:
        # Even with no name, these stay clear of a team's own assets, which are likely to be called the same.
        is_prefixed = self.crawl or asset in (CHUNKS, RECORDS, RANKS, DELTA_TABLE, *self.prefixed)
        return dg.AssetKey([self.group, str(asset)] if is_prefixed else str(asset))

    @property
    def resource(self) -> str:
        return self.of("roundcrawl")

    @property
    def group(self) -> str:
        return self.crawl or "roundcrawl"

    @property
    def round_jobs(self) -> set[str]:
        """The names of the jobs that run a round, or a part of one."""
        return {self.of(job) for job in (START_JOB, FETCH_JOB, MATCH_JOB, MERGE_JOB, CRAWL_JOB)}
