"""The feeds of documents and of chunks.

A cursor starts with the round, the round's stamp, and the URL's id. A round has at most one entry for a URL, and is
committed whole and after all earlier ones, so no event can ever appear behind a cursor that has been handed out.

A restored backup commits the same round numbers again, but with other stamps, so it lacks the cursors of the rounds
that were lost. A round from before format 3 has no stamp, and its cursors are still those that were issued then.
"""

from roundcrawl.query.feed.chunks import ChunkChange, chunk_changes
from roundcrawl.query.feed.documents import Change, changes

__all__ = ["Change", "ChunkChange", "changes", "chunk_changes"]
