"""The manifests of the open round: one for each stage and shard, and a numbered series for each fetch batch."""

import re
import time
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from functools import cached_property

from roundcrawl.errors import CrawlError, LeaseLostError, StoreError
from roundcrawl.model.controls import Action, Control, covers
from roundcrawl.store import inbox
from roundcrawl.store.manifests import Commit, DataFile, Output, Stage, decode, files_of
from roundcrawl.store.schema import HOSTS, Table
from roundcrawl.store.store import ROUNDS, Store


class OpenRound:
    def __init__(self, store: Store, head: Commit) -> None:
        if head.plan is None:
            raise CrawlError("no round is open")
        self.store = store
        self.head = head
        self.plan = head.plan
        self.number = head.plan.round
        self.shards = range(head.shards)
        self._folder = f"{ROUNDS}{self.number:08}/"
        self._read: dict[str, Output] = {}

    @cached_property
    def taken(self) -> dict[str, Control]:
        return {key: inbox.read(self.store, key) for key in self.plan.inbox}

    def asked(self, *actions: Action) -> list[Control]:
        return [self.taken[key] for key in self.plan.inbox if inbox.action_of(key) in actions]

    @cached_property
    def purged_hosts(self) -> frozenset[str]:
        from roundcrawl.store import parquet  # it loads Arrow, which commands that only read do without

        targets = {control.host for control in self.asked(Action.PURGE) if control.host}
        patterns = {target for target in targets if target.startswith("*.")}
        known = parquet.read(self.store, HOSTS, self.head.files_of(HOSTS) if patterns else [], ["host"])
        covered = (host for host in known["host"].to_pylist() if any(covers(pattern, host) for pattern in patterns))
        return frozenset({*targets - patterns, *covered})

    def outputs(self, stage: Stage) -> dict[int, Output]:
        """Of the shards that have finished the stage."""
        latest = {shard: self.manifest(keys[-1]) for shard, keys in self._keys(stage).items()}
        return {shard: output for shard, output in latest.items() if output.is_final}

    def unfinished(self, stage: Stage, shards: Iterable[int]) -> list[int]:
        done = self.outputs(stage)
        return [shard for shard in shards if shard not in done]

    def files(self, stage: Stage, table: Table, shards: Collection[int]) -> list[DataFile]:
        """What an earlier stage wrote, with a check that it has run."""
        outputs = self.outputs(stage)
        if missing := [shard for shard in shards if shard not in outputs]:
            raise CrawlError(
                f"{stage} of round {self.number} has not run for shard {', '.join(map(str, missing))}: "
                "materialize that first, or launch the start_round job, which runs the whole round"
            )
        return files_of(table, {file.key: file for shard in shards for file in outputs[shard].files}.values())

    def publish(
        self, stage: Stage, files: Iterable[DataFile], counts: Mapping[int, Mapping[str, int]], started_at: float
    ) -> None:
        """Finish a stage for each shard in `counts`. If another process was first, its output stands.

        A file that has no shard holds the rows of them all, and each names it.
        """
        files = list(files)
        for shard, figures in counts.items():
            own = [file for file in files if file.shard in (shard, None)]
            output = Output(files=own, counts=dict(figures), started_at=started_at, finished_at=time.time())
            self.store.blobs.create(self._key(stage, shard, 0), output.encode())

    def series(self, stage: Stage) -> dict[int, list[Output]]:
        """Every manifest of each shard. Only a fetch batch has more than one."""
        return {shard: [self.manifest(key) for key in keys] for shard, keys in self._keys(stage).items()}

    def add_checkpoint(self, shard: int, number: int, output: Output) -> None:
        """A batch starts by adding a checkpoint, which takes the number that a paused holder would use next."""
        if not self.store.blobs.create(self._key(Stage.FETCH, shard, number), output.encode()):
            raise LeaseLostError(f"another process has taken over shard {shard} of round {self.number}")

    def shared(self, name: str) -> Output | None:
        """An output that all shards have to agree on."""
        data = self.store.blobs.read(f"{self._folder}{name}.json")
        return None if data is None else decode(Output, data, self.store.where(f"{self._folder}{name}.json"))

    def shared_keys(self) -> list[str]:
        keys = (blob.key for blob in self.store.blobs.list(self._folder))
        return [key for key in keys if re.fullmatch(r"\w+\.json", key.removeprefix(self._folder))]

    def share(self, name: str, output: Output) -> Output:
        """Offer `output`, and return that of whoever was first."""
        self.store.blobs.create(f"{self._folder}{name}.json", output.encode())
        return self.manifest(f"{self._folder}{name}.json")

    def _key(self, stage: Stage, shard: int, number: int) -> str:
        return f"{self._folder}{stage}/{shard:03}-{number:06}.json"

    def _keys(self, stage: Stage) -> dict[int, list[str]]:
        keys: dict[int, list[str]] = defaultdict(list)
        for blob in self.store.blobs.list(f"{self._folder}{stage}/"):
            if name := re.search(r"/(\d{3})-(\d{6})\.json$", blob.key):
                series = keys[int(name[1])]
                if int(name[2]) != len(series):
                    raise StoreError(f"{self.store.where(self._key(stage, int(name[1]), len(series)))} is missing")
                series.append(blob.key)
        return keys

    def manifest(self, key: str) -> Output:
        if key not in self._read:
            data = self.store.blobs.read(key)
            if data is None:
                raise StoreError(f"{self.store.where(key)} is missing")
            self._read[key] = decode(Output, data, self.store.where(key))
        return self._read[key]
