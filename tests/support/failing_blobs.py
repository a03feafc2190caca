"""A store in which one chosen write fails, and one that is copied after each write."""

import os
import shutil
import threading

from roundcrawl.errors import StoreError
from roundcrawl.store.store import Store

WRITES = ("write", "create", "upload", "delete")


class Snapshots:
    """Blobs that keep the store as each write leaves it, which is what a process leaves that is killed there."""

    def __init__(self, blobs, folder):
        self._blobs, self._folder, self._lock = blobs, folder, threading.Lock()
        self.taken = []

    def __getattr__(self, name):
        method = getattr(self._blobs, name)

        def write(key, *rest):
            with self._lock:
                result = method(key, *rest)
                if name != "write" or "/progress/" not in key:
                    copy = self._folder / f"{len(self.taken)}-{name}-{str(key).replace('/', '_')[:50]}"
                    unfinished = shutil.ignore_patterns("tmp", "leases")
                    self.taken.append(shutil.copytree(self.location, copy, ignore=unfinished, copy_function=os.link))
                return result

        return write if name in WRITES else method


class FailingBlobs:
    """Write number `at` fails, before or after it takes effect. Unless it `recovers`, no later one arrives."""

    def __init__(self, blobs, at, *, after, recovers):
        self._blobs, self._at, self._after, self._recovers = blobs, at, after, recovers
        self._lock = threading.Lock()
        self._writes = 0
        self.failed = None

    def __getattr__(self, name):
        method = getattr(self._blobs, name)
        if name not in WRITES:
            return method

        def write(key, *rest):
            if name == "write" and "/progress/" in key:  # written by the clock, and nothing depends on it
                return method(key, *rest)
            with self._lock:
                if name == "delete" and not (key := list(key)):
                    return None
                number, self._writes = self._writes, self._writes + 1
                if number < self._at or (number > self._at and self._recovers):
                    return method(key, *rest)
                if number == self._at:
                    self.failed = f"{name} {key}"
                    if self._after:
                        method(key, *rest)
                    elif name == "delete":
                        method(key[: len(key) // 2])  # deleting many files is not atomic
                raise StoreError(f"cannot {name} {key}: the test says so")

        return write


def failing(store, at, *, after=False, recovers=False):
    return Store(FailingBlobs(store.blobs, at, after=after, recovers=recovers), store.settings)
