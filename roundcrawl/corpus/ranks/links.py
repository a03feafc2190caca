"""Reads a commit's links into a graph, one shard at a time, and writes the ranks that follow from it."""

import tempfile

import numpy as np
import pyarrow.compute as pc

from roundcrawl.corpus.ranks.pagerank import LinkGraph
from roundcrawl.store.database import Database, TempTable
from roundcrawl.store.manifests import Commit, DataFile
from roundcrawl.store.schema import CATALOG, OUTLINKS, RANKS, URLS
from roundcrawl.store.snapshot import Snapshot
from roundcrawl.store.sql import queries_beside

_sql = queries_beside(__file__)
_CONTENT_WEIGHT = 10.0  # against 1 for a link in a menu
_MOST_QUEUED = 1_000_000  # so that a ranking grows with the documents, and not with the known URLs
_PAGES_AT_ONCE = 500


def write_ranks(db: Database, head: Commit) -> list[DataFile]:
    """Return new files with all rows of the table `ranks`."""
    catalog, urls = db.current(CATALOG, head), db.current(URLS, head)
    nodes = db.materialize(_sql("nodes", catalog=catalog, urls=urls, most_queued=_MOST_QUEUED))
    if not db.value("SELECT bool_or(is_document) FROM nodes", nodes=nodes):
        return []
    with tempfile.TemporaryFile(dir=db.store.blobs.scratch()) as file:
        graph = LinkGraph(nodes.count, file)
        _add_links(db, head, nodes, graph)
        scores = db.load({"node": np.arange(nodes.count), "score": graph.pagerank(), "inlinks": graph.inlinks})
    return db.write(RANKS, _sql("scaled", nodes=nodes, scores=scores), head.round)


def _add_links(db: Database, head: Commit, nodes: TempTable, graph: LinkGraph) -> None:
    """A link counts if it leads to another node, by any of that node's addresses."""
    tables = {"catalog": db.current(CATALOG, head), "urls": db.current(URLS, head), "outlinks": db.all(OUTLINKS, head)}
    addresses, node_at = (column.to_numpy() for column in db.arrow(_sql("addresses", nodes=nodes, **tables)).columns)
    for shard in range(head.shards):
        outlinks = db.all(OUTLINKS, Snapshot.of(head, [shard]))
        latest = db.materialize(_sql("sources", outlinks=outlinks, nodes=nodes, shard=shard))
        for pages in db.batches(_sql("followed", outlinks=outlinks, sources=latest), _PAGES_AT_ONCE):
            ids = pages["ids"].flatten().to_numpy()
            places = addresses.searchsorted(ids) % len(addresses)
            sources = pages["node"].to_numpy().repeat(pages["ids"].value_lengths().to_numpy())
            weights = pc.if_else(pages["in_content"].flatten().fill_null(False), _CONTENT_WEIGHT, 1.0).to_numpy()
            counts = (addresses[places] == ids) & (node_at[places] != sources)
            graph.add(sources[counts], node_at[places[counts]], weights[counts])
        db.release(latest)
