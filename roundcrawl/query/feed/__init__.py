"""The feeds of documents and of chunks.

A cursor starts with the round and the URL's id. A round has at most one entry for a URL, and is committed whole and
after all earlier ones, so no event can ever appear behind a cursor that has been handed out.
"""

from roundcrawl.query.feed.chunks import ChunkChange, chunk_changes
from roundcrawl.query.feed.documents import Change, changes

__all__ = ["Change", "ChunkChange", "changes", "chunk_changes"]
