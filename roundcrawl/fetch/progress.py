"""What a running crawl shares with whoever started it."""

import math
import threading
import time
from collections import Counter
from dataclasses import dataclass, field


@dataclass
class Progress:
    """The fetch loop alone writes the figures. Any thread may read them, and set `stop`."""

    stop: threading.Event = field(default_factory=threading.Event)
    pages_left: float = math.inf
    round: int | None = None
    requests: int = 0  # that have ended
    pages: int = 0
    errors: int = 0
    failures: Counter[str] = field(default_factory=Counter)  # of requests, by cause
    queued: int = 0
    pages_per_second: float = 0
    seconds_left: float = 0  # for the URLs that are known and due


@dataclass(frozen=True)
class Work:
    """The part of a crawl that one command, call or run does, for its summary. Make it before the first round."""

    progress: Progress
    after_round: int
    started_at: float = field(default_factory=time.monotonic)
