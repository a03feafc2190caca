import gzip
import tracemalloc
import zlib

import brotli
import pytest
from hypothesis import given
from hypothesis import strategies as st

from roundcrawl.net.decoding import Decoder, zstd
from roundcrawl.net.exchange import Failure, FetchError
from tests.net.wire import PAGE

CODINGS = {
    "gzip": ("GZIP", gzip.compress),
    "gzip members": ("gzip", lambda data: gzip.compress(data[:99]) + gzip.compress(data[99:])),
    "wrapped deflate": ("deflate", zlib.compress),
    "raw deflate": ("deflate", lambda data: zlib.compress(data, wbits=-15)),
    "brotli": ("br", lambda data: brotli.compress(data, quality=4)),
    "zstd": ("zstd", zstd.compress),
    "zstd frames": ("zstd", lambda data: zstd.compress(data[:99]) + zstd.compress(data[99:])),
    "two layers": ("gzip, zstd", lambda data: zstd.compress(gzip.compress(data))),
}
TRAILER_BYTES = {"gzip": 8, "gzip members": 8, "wrapped deflate": 4}


def decode(coding, data, step=1 << 30):
    decoder = Decoder(coding)
    body = b"".join(piece for n in range(0, len(data), step) for piece in decoder.decode(data[n : n + step]))
    decoder.finish()
    return body


@pytest.mark.parametrize("case", CODINGS)
def test_a_body_decodes_however_it_is_split_and_not_when_cut(case):
    coding, compress = CODINGS[case]
    for body in (PAGE, b" " * (1 << 19), b" " * ((1 << 19) + 1)):
        packed = compress(body)
        assert all(decode(coding, packed, step) == body for step in (1, 1000, len(packed)))
        for cut in (1, len(packed) - 1 - TRAILER_BYTES.get(case, 0)):
            with pytest.raises(FetchError) as error:
                decode(coding, packed[:cut])
            assert error.value.failure == Failure.truncated


@pytest.mark.parametrize("case", ["gzip", "brotli", "zstd"])
def test_a_bomb_inflates_only_as_far_as_it_is_read(case):
    coding, compress = CODINGS[case]
    bomb = compress(bytes(30_000_000))
    tracemalloc.start()
    pieces = Decoder(coding).decode(bomb)
    size = len(next(pieces)) + len(next(pieces))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert 0 < size < peak < 4_000_000


def test_padding_empty_bodies_and_made_up_codings_pass():
    assert decode("gzip", gzip.compress(PAGE) + b"\0\0\r\n", step=1) == PAGE
    assert decode("br", b"") == b""
    assert decode("utf-8", PAGE) == PAGE


@given(st.sampled_from(list(CODINGS.values())), st.integers(0, 60), st.binary(max_size=40))
def test_damaged_streams_raise_only_fetch_errors(case, at, junk):
    coding, compress = case
    packed = compress(PAGE[:300])
    try:
        decode(coding, packed[:at] + junk + packed[at:], step=16)
    except FetchError as error:
        assert error.failure in (Failure.bad_response, Failure.truncated)


@given(st.binary(max_size=300), st.integers(0, 9))
def test_gzip_passes_without_its_trailer_and_not_without_more(body, level):
    packed = gzip.compress(body, level)
    for missing in range(1, 9):
        assert decode("gzip", packed[:-missing]) == body
    for missing in range(9, min(len(packed), 30)):
        with pytest.raises(FetchError):
            decode("gzip", packed[:-missing])
