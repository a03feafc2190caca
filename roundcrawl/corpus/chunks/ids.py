"""Has a chunk keep its id for as long as its words are the same."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from roundcrawl.corpus.chunks.cutting import Chunk
from roundcrawl.policy.noise import plain

_WORD_OR_SIGN = re.compile(r"\w+|[^\s\w*`\[\]#|]")  # but for the signs of Markdown itself


def with_earlier_ids(before: Sequence[Chunk], after: Sequence[Chunk]) -> list[Chunk]:
    """Return `after` with the ids of the chunks in `before` that have the same Markdown, or else the same words."""
    if not before:
        return list(after)
    inherited: dict[int, str] = {}
    for key_of in (str, _words):
        taken, free = set(inherited.values()), defaultdict(list)
        for chunk in reversed(before):
            if chunk.chunk_id not in taken:
                free[key_of(chunk.markdown)].append(chunk.chunk_id)
        for number, chunk in enumerate(after):
            if number not in inherited and (ids := free[key_of(chunk.markdown)]):
                inherited[number] = ids.pop()
    taken, chunks = set(inherited.values()), []
    for number, chunk in enumerate(after):
        chunk_id = inherited.get(number, chunk.chunk_id)
        while number not in inherited and chunk_id in taken:  # by the chunk that once had this Markdown
            chunk_id = hashlib.sha256(chunk_id.encode()).hexdigest()[: len(chunk_id)]
        taken.add(chunk_id)
        chunks.append(replace(chunk, chunk_id=chunk_id))
    return chunks


def _words(markdown: str) -> str:
    return " ".join(_WORD_OR_SIGN.findall(plain(markdown)))
