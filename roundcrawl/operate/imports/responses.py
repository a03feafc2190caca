"""Turns an archived HTTP message into the response that a fetcher would have given."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import chain
from typing import IO

from roundcrawl.net.body import Body
from roundcrawl.net.decoding import Decoder
from roundcrawl.net.exchange import Failure, FetchError, Request, Response
from roundcrawl.net.heads import header_pairs
from roundcrawl.operate.imports.records import PIECE_BYTES, WarcRecord, read_head

_STATUS = re.compile(rb"HTTP/\S+ +([1-5]\d\d)")
_COMPRESSED = (b"\x1f\x8b", b"\x78\x9c", b"\x28\xb5\x2f\xfd")  # how gzip, deflate and zstd start
_CHUNK_SIZE = re.compile(rb"([0-9a-f]+)[ \t]*(;.*)?\r?\n", re.IGNORECASE)


def read_http_head(record: WarcRecord) -> bytes:
    """Return a record's status line and headers, and leave its block at the body. A `resource` has only a type."""
    record.block.seek(0)
    if record.fields.get("warc-type") == "resource":
        return f"HTTP/1.1 200\nContent-Type: {record.fields.get('content-type', '')}\n".encode()
    while (head := read_head(record.block)) and 100 <= status_of(head) < 200:
        pass
    return head


def status_of(head: bytes) -> int:
    """Return the status in an HTTP head, or 0 if it is none."""
    return int(found[1]) if (found := _STATUS.match(head)) else 0


def read_response(url: str, record: WarcRecord, size_limit: Callable[[str], int], later_head: bytes = b"") -> Response:
    """Decode a record's body, within the limit for its type. `later_head` is that of a revisit, which has no body."""
    head = read_http_head(record)
    stored = Response(status_of(head), header_pairs(head))
    response = Response(status_of(later_head), header_pairs(later_head)) if later_head else stored
    if not 200 <= (response.status or 0) < 300:
        return response
    content_type = next((value for name, value in reversed(stored.headers) if name.lower() == "content-type"), None)
    body = Body(Request(url, "", "GET", {}, 0, size_limit), content_type, None, stored.header("content-disposition"))
    try:
        for piece in _decoded_pieces(record.block, stored):
            body.add(piece)
        return replace(response, body=body.finish(), mime_type=body.mime_type)
    except FetchError as error:
        return replace(response, mime_type=body.mime_type, failure=error.failure, detail=str(error))


def _decoded_pieces(block: IO[bytes], head: Response) -> Iterator[bytes]:
    """Yield a body without its codings. Some writers undo those, and yet leave the headers that name them."""
    decoder = Decoder(",".join(value for name, value in head.headers if name.lower() == "content-encoding"))
    pieces = _pieces(block, head)
    first = next(pieces, b"")
    decoded = decoder.decode(first)
    try:
        yield next(decoded, b"")
    except FetchError:
        if first.startswith(_COMPRESSED):
            raise
        yield from chain([first], pieces)
        return
    yield from chain(decoded, chain.from_iterable(map(decoder.decode, pieces)))
    decoder.finish()


def _pieces(block: IO[bytes], head: Response) -> Iterator[bytes]:
    """Yield a body without its chunks, if it has any, and raise FetchError if it is cut short."""
    start, length = block.tell(), head.header("content-length") or ""
    if head.header("transfer-encoding") and (size := _CHUNK_SIZE.match(block.readline(PIECE_BYTES))):
        while size and (left := int(size[1], 16)):
            while piece := block.read(min(left, PIECE_BYTES)):
                left -= len(piece)
                yield piece
            block.readline(2)
            size = _CHUNK_SIZE.match(block.readline(PIECE_BYTES))
        is_whole = size is not None
    else:
        block.seek(start)
        yield from iter(lambda: block.read(PIECE_BYTES), b"")
        is_whole = not re.fullmatch("[0-9]{1,18}", length) or block.tell() - start >= int(length)
    if not is_whole:
        raise FetchError(Failure.truncated, "the archived body stops before its end")
