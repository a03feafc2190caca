"""A plugin whose files take until the test lets them go. A body names the file to wait for, and then its links."""

import time
from pathlib import Path

from roundcrawl.extract.records import Content, Link


class GatedExtractor:
    mime_types = ("application/x-gated",)
    version = "1"
    wall_seconds = 600
    memory_megabytes = 300

    def extract(self, source):
        gate, *links = source.body.decode().split()
        if gate == "allocate":
            bytearray(400 << 20)
        while not Path(gate).exists():
            time.sleep(0.02)
        return Content(text=f"The file at {source.url}", links=[Link(link) for link in links])
