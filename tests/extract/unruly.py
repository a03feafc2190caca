"""A plugin that does what the body tells it to."""

import os
import subprocess
import sys
import time
from pathlib import Path

from roundcrawl.extract.records import Content


class UnrulyExtractor:
    mime_types = ("text/x-unruly",)
    version = "1"

    def extract(self, source):
        match source.body.decode().split():
            case ["print"]:
                print("chatter", flush=True)
            case ["raise"]:
                raise ValueError("no \ud800 good")
            case ["exit"]:
                sys.exit(3)
            case ["crash"]:
                os.abort()
            case ["nothing"]:
                return None
            case ["allocate"]:
                bytearray(2 << 30)
            case ["fill", megabytes]:
                bytearray(b"x") * (int(megabytes) << 20)
            case ["sleep", marker]:
                Path(marker).touch()
                time.sleep(60)
            case ["run", marker]:
                with subprocess.Popen(["sleep", "60"], stdin=subprocess.DEVNULL):
                    Path(marker).touch()
            case ["spin"]:
                sum(range(10**12))
        return Content(text=str(os.getpid()))
