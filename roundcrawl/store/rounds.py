"""The manifests of the open round: one for each stage and shard, and a numbered series for each fetch batch."""

import re
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from functools import cached_property

from roundcrawl.errors import CrawlError, LeaseLostError, StoreError
from roundcrawl.model.controls import Action, Control, covers
from roundcrawl.policy.sharding import ShardMap
from roundcrawl.store import inbox, manifests
from roundcrawl.store.manifests import FORMAT, Commit, DataFile, FileMerge, Output, Stage, Totals, files_of
from roundcrawl.store.schema import CLUSTERS, HOSTS, TABLES, Retention, Table
from roundcrawl.store.snapshot import Snapshot
from roundcrawl.store.store import Store, round_folder
from roundcrawl.web.urls import twins

# The steps of a large round between extracted_links and dedup_set, which are no stages.
RELAYS = ("relayed_to_groups", "relayed_to_shards")
MATCHED = "matched"  # also names what has come of all these steps
DIVIDED = "divided"
PLACED = "placed"
ALL_LINKS = "all_links"  # names the files of extracted_links, so that a shard reads one manifest and not every shard's


class OpenRound:
    """The round that is under way: its controls, what its stages have written, and the tables as of each stage."""

    def __init__(self, store: Store, head: Commit) -> None:
        if head.plan is None:
            raise CrawlError("no round is open")
        self.store = store
        self.head = head
        self.plan = head.plan
        self.number = head.plan.round
        self.shards = range(head.shards)
        self._folder = round_folder(self.number)
        self._controls: dict[str, Control] = {}
        self._read: dict[str, Output] = {}
        self._final: dict[str, dict[int, Output]] = defaultdict(dict)

    @cached_property
    def sharding(self) -> ShardMap:
        from roundcrawl.store.suffixes import sharding_of  # which loads Arrow

        return sharding_of(self.store, self.head)

    def shard_of(self, host: str) -> int:
        return self.sharding.shard_of(host)

    def controls(self, *actions: Action) -> list[Control]:
        """Return the round's controls of these kinds. Seeds may be too many: frontier/intake/seeding.py reads those."""
        keys = self.inbox_keys(*actions)
        self._controls |= {key: inbox.read(self.store, key) for key in keys if key not in self._controls}
        return [self._controls[key] for key in keys]

    def hosts_named(self, action: Action) -> set[str]:
        """The targets of the round's controls of one kind, with their `www.` twins."""
        return {name for control in self.controls(action) if control.host for name in twins(control.host)}

    def inbox_keys(self, *actions: Action) -> list[str]:
        """Return the keys of the inbox items of these kinds that the round took."""
        return [key for key in self.plan.inbox if inbox.action_of(key) in actions]

    @cached_property
    def purged_hosts(self) -> frozenset[str]:
        """The hosts that the round purges, with each `*.domain` spelled out as the known hosts that it covers."""
        from roundcrawl.store import parquet  # it loads Arrow, which commands that only read do without

        targets = self.hosts_named(Action.PURGE)
        patterns = {target for target in targets if target.startswith("*.")}
        known = parquet.read(self.store, HOSTS, self.head if patterns else [], ["host"])
        covered = (host for host in known["host"].to_pylist() if any(covers(pattern, host) for pattern in patterns))
        return frozenset({*targets - patterns, *covered})

    def outputs(self, stage: str, shards: Collection[int] | None = None) -> dict[int, Output]:
        """Return the outputs of those of `shards`, or of all, that have finished the stage."""
        shards, final = self.shards if shards is None else shards, self._final[stage]
        if missing := {shard for shard in shards if shard not in final}:
            latest = {shard: self.manifest(keys[-1]) for shard, keys in self._keys(stage).items() if shard in missing}
            final |= {shard: output for shard, output in latest.items() if output.is_final}
        return {shard: final[shard] for shard in shards if shard in final}

    def unfinished(self, stage: str, shards: Collection[int]) -> list[int]:
        """Return those of `shards` that have not finished the stage."""
        done = self.outputs(stage, shards) if stage is Stage.FETCH else self._keys(stage)
        return [shard for shard in shards if shard not in done]

    def committed(self, shards: Collection[int]) -> Snapshot:
        """Return the tables of `shards` as they were before this round."""
        return Snapshot.of(self.head, shards)

    def written(self, stage: str, shards: Collection[int]) -> Snapshot:
        """Return only what a finished stage of `shards` wrote."""
        return Snapshot(lambda table: self.files(stage, table, shards))

    def as_of(self, stage: Stage, shards: Collection[int]) -> Snapshot:
        """Return the committed tables of `shards`, with what the round has added to them up to and including `stage`.

        Some stages draft rows of a table that a later one writes, as of `urls`. Until then, only the draft of `stage`
        itself is added, since two drafts may have the same key.
        """
        finished = list(Stage)[: list(Stage).index(stage) + 1]

        def added(table: Table) -> list[DataFile]:
            writers = [each for each in table.written_by if each in finished] or [stage]
            return [file for each in writers for file in self.files(each, table, shards)]

        return self.committed(shards).plus(Snapshot(added))

    def files(self, stage: str, table: Table, shards: Collection[int]) -> list[DataFile]:
        """Return the files of a table that a stage wrote. It is an error if the stage has not run."""
        if stage is Stage.LINKS and len(shards) == len(self.shards) and self._all_links:
            return files_of(table, self._all_links.files)
        return files_of(table, _files_in(self._finished(stage, shards)))

    def _finished(self, stage: str, shards: Collection[int]) -> Iterable[Output]:
        outputs = self.outputs(stage, shards)
        if missing := [shard for shard in shards if shard not in outputs]:
            raise CrawlError(
                f"{stage} of round {self.number} has not run for shard {', '.join(map(str, missing))}: "
                "materialize that first, or launch the start_round job, which runs the whole round"
            )
        return outputs.values()

    def kept(self, table: Table, shards: Collection[int], but: Stage | None = None) -> list[DataFile]:
        """Return the files that the round's commit will add to a table, from all stages `but` one.

        Updates are not committed by themselves: their files count among those of the table that they update.
        """
        stages = () if table.retention in (Retention.ROUND, Retention.UNTIL_MERGED) else table.written_by
        return [file for stage in stages if stage is not but for file in self.files(stage, table, shards)]

    def files_after(self, shard: int, last_written: Iterable[DataFile]) -> list[DataFile]:
        """Return the shard's own files as the commit will have them, given those of its last stage."""
        added = [file for table in TABLES.values() for file in self.kept(table, [shard], but=Stage.DOCUMENTS)]
        return [file for file in (*self.head.files_for([shard]), *added, *last_written) if file.shard == shard]

    def publish(
        self,
        stage: str,
        files: Iterable[DataFile],
        counts: Mapping[int, Mapping[str, int]],
        started_at: float,
        totals: Mapping[int, Totals] | None = None,
        waiting: Mapping[int, dict[str, int]] | None = None,
        merges: Mapping[int, FileMerge | None] | None = None,
    ) -> None:
        """Finish a stage for each shard in `counts`. If another process was first, its output stands.

        A file that has no shard holds the rows of them all, and each names it.
        """
        files, now = list(files), time.time()
        for shard, figures in counts.items():
            own = [file for file in files if file.shard in (shard, None)]
            output = Output(
                format=FORMAT,
                files=own,
                counts=dict(figures),
                totals=totals[shard] if totals else None,
                waiting=(waiting or {}).get(shard, {}),
                merge=merges[shard] if merges else None,
                started_at=started_at,
                finished_at=now,
            )
            if self.store.blobs.create(self._key(stage, shard, 0), output.encode()):
                self._final[stage][shard] = output

    def publish_step(self, step: str, shard: int, files: list[DataFile], started_at: float) -> None:
        """Finish a step that one shard does for several. If another process was first, its output stands."""
        output = Output(format=FORMAT, files=files, started_at=started_at, finished_at=time.time())
        self.store.blobs.create(self._key(step, shard, 0), output.encode())

    def gather_links(self) -> None:
        """Once all shards have been through extracted_links, make it quick for each to read what the others sent."""
        from roundcrawl.store.exchange import gathered  # which loads Arrow

        if not self._all_links:
            started_at = time.time()
            files = gathered(self.store, _files_in(self._finished(Stage.LINKS, self.shards)), self.number)
            self._all_links = self.share(ALL_LINKS, Output(files=files, started_at=started_at, finished_at=time.time()))

    @property
    def has_gathered_links(self) -> bool:
        """Whether one file of extracted_links may hold the rows of several processes."""
        return self._all_links is not None

    def series(self, stage: str, shards: Collection[int] | None = None) -> dict[int, list[Output]]:
        """Return every manifest of a stage, for `shards` or for all. Only a fetch batch has more than one."""
        listed = self._keys(stage).items()
        return {shard: list(map(self.manifest, keys)) for shard, keys in listed if shards is None or shard in shards}

    def saved_batches(self) -> list[Output]:
        """Return checkpoints that count each saved request once. A shard's final one sums its others."""
        finished = self.outputs(Stage.FETCH)
        running = self.series(Stage.FETCH, rest).values() if (rest := set(self.shards) - finished.keys()) else ()
        return [*finished.values(), *(each for own in running for each in (own[-1:] if own[-1].is_final else own))]

    def traffic(self) -> Counter[str]:
        """Return the sums over the requests that the round has saved."""
        return sum((Counter(output.traffic) for output in self.saved_batches()), Counter())

    def add_checkpoint(self, shard: int, number: int, output: Output) -> None:
        """A batch starts by adding a checkpoint, which takes the number that a paused holder would use next."""
        if not self.store.blobs.create(self._key(Stage.FETCH, shard, number), output.encode()):
            raise LeaseLostError(f"another process has taken over shard {shard} of round {self.number}")

    def shared(self, name: str) -> Output | None:
        """Read an output that all shards have to agree on, or return None if nobody has shared it yet."""
        return manifests.find_manifest(Output, self.store.blobs, f"{self._folder}{name}.json")

    def shared_keys(self) -> list[str]:
        """List the manifests of all shared outputs."""
        keys = (blob.key for blob in self.store.blobs.list(self._folder))
        return [key for key in keys if re.fullmatch(r"\w+\.json", key.removeprefix(self._folder))]

    def share(self, name: str, output: Output) -> Output:
        """Offer `output`, and return that of whoever was first."""
        key = f"{self._folder}{name}.json"
        return output if self.store.blobs.create(key, output.encode()) else self.manifest(key)

    def compute_once(self, name: str, make: Callable[[], list[DataFile]]) -> list[DataFile]:
        """Return the files that are shared as `name`, and make them first if nobody has."""
        started_at = time.time()
        output = self.shared(name) or self.share(
            name, Output(files=make(), started_at=started_at, finished_at=time.time())
        )
        return output.files

    @cached_property
    def _all_links(self) -> Output | None:
        return self.shared(ALL_LINKS)

    def _key(self, stage: str, shard: int, number: int) -> str:
        return f"{self._folder}{stage}/{shard:03}-{number:06}.json"

    def _keys(self, stage: str) -> dict[int, list[str]]:
        keys: dict[int, list[str]] = defaultdict(list)
        for blob in self.store.blobs.list(f"{self._folder}{stage}/"):
            if name := re.search(r"/(\d{3})-(\d{6})\.json$", blob.key):
                series = keys[int(name[1])]
                if int(name[2]) != len(series):
                    raise StoreError(f"{self.store.where(self._key(stage, int(name[1]), len(series)))} is missing")
                series.append(blob.key)
        return keys

    def manifest(self, key: str) -> Output:
        """Read one of the round's manifests."""
        if key not in self._read:
            self._read[key] = manifests.read_manifest(Output, self.store.blobs, key)
        return self._read[key]


def placing_shards(divided: Iterable[DataFile]) -> list[int]:
    """Return the shards that each place a part of the pages that have met across shards."""
    return sorted({file.shard for file in files_of(CLUSTERS, divided) if file.shard is not None})


def _files_in(outputs: Iterable[Output]) -> list[DataFile]:
    return list({file.key: file for output in outputs for file in output.files}.values())
