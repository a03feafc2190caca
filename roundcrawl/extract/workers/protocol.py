"""What the pool and its workers agree on.

The pool sends a `Setup`, and the worker answers None once it is ready. Then each `Request` gets one answer, in order.
Each message is a pickle. An answer stands behind its length, as the pool cannot wait for the rest of one.
"""

import pickle
import struct
import sys
from dataclasses import dataclass, replace
from typing import Any

from roundcrawl.errors import InputError
from roundcrawl.extract.records import Options, Source

LENGTH = struct.Struct("<Q")
_HTML_BYTES_IN_TIME = 2 << 20


@dataclass(frozen=True)
class ParseLimits:
    """What one page may cost."""

    cpu_seconds: float = 10
    wall_seconds: float = 120  # for an extractor that waits; far above the CPU time, for a busy machine
    memory_bytes: int = 1100 << 20

    @classmethod
    def declared_by(cls, extractor: object) -> "ParseLimits":
        """Return the limits that an extractor sets in `cpu_seconds`, `wall_seconds` and `memory_megabytes`, if any."""
        usual = {"cpu_seconds": cls.cpu_seconds, "wall_seconds": None, "memory_megabytes": cls.memory_bytes >> 20}
        declared: list[Any] = [getattr(extractor, name, value) for name, value in usual.items()]
        for name, value in zip(usual, declared, strict=True):
            if value is not usual[name] and not (isinstance(value, int | float) and 0 < value < 2**31):
                raise InputError(f"{type(extractor).__name__}.{name} has to be a positive number, not {value!r}")
        cpu, wall, megabytes = declared
        return cls(cpu, wall or cls.wall_seconds * max(1, cpu / cls.cpu_seconds), int(megabytes * 2**20))

    def for_page(self, request: "Request") -> "ParseLimits":
        """The time for a large HTML page grows with its size, so that the limit on bodies is the one that counts."""
        is_html = isinstance(request, Source) and "html" in request.mime_type
        scale = max(1, len(request.body) / _HTML_BYTES_IN_TIME) if is_html else 1
        return replace(self, cpu_seconds=scale * self.cpu_seconds, wall_seconds=scale * self.wall_seconds)

    def is_memory_spent(self, max_rss: int) -> bool:
        """Parsers report a refused allocation in many ways, or not at all, so the peak size is the evidence."""
        return max_rss * (1 if sys.platform == "darwin" else 1024) > 0.75 * self.memory_bytes


@dataclass(frozen=True)
class Setup:
    """What a worker loads when it starts, and the limits that it keeps."""

    options: Options
    content: tuple[str, ...]
    limits: ParseLimits


@dataclass(frozen=True)
class SitemapSource:
    """A body that is to be read as a sitemap."""

    url: str
    body: bytes


Request = Source | SitemapSource


def frame(message: object) -> bytes:
    """Return an answer as it is sent: its length, then its pickle."""
    payload = pickle.dumps(message, pickle.HIGHEST_PROTOCOL)
    return LENGTH.pack(len(payload)) + payload
