"""A store's files in a local folder. Each is written under tmp/, flushed to disk, and only then given its name."""

from __future__ import annotations

import errno
import io
import os
import re
import shutil
import time
import uuid
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

from roundcrawl.errors import StoreError
from roundcrawl.store.backends import local_lease
from roundcrawl.store.backends.blobs import LEASES, SCRATCH, UNLISTED, Blob, Lease, checked_folder, checked_key

if TYPE_CHECKING:
    import duckdb

_ABANDONED_SECONDS = 24 * 3600
_PLACING_ATTEMPTS = 100
_TEMPORARY = re.compile(r"[0-9a-f]{32}\.(part|link)|spill-[0-9a-f]{32}")  # tmp/ may also be the user's own


@contextmanager
def reporting_os_errors(action: str, path: Path | str) -> Iterator[None]:
    """Turn an OSError into a StoreError that says what could not be done, where and why."""
    try:
        yield
    except OSError as error:
        cause = f"the disk is full ({error.strerror})" if error.errno == errno.ENOSPC else error.strerror or error
        raise StoreError(f"cannot {action} {path}: {cause}") from error


class LocalBlobs:
    """Implements `Blobs`, which documents the methods, for a local folder."""

    poll_seconds = 0.5

    def __init__(self, folder: Path) -> None:
        self._root = folder.resolve()
        self._swept = False
        self.location = str(self._root)

    def read(self, key: str) -> bytes | None:
        path = self._path(key)
        with reporting_os_errors("read", path):
            try:
                return path.read_bytes()
            except FileNotFoundError:
                return None

    def open(self, key: str) -> BinaryIO:
        path = self._path(key)
        with reporting_os_errors("read", path):
            try:
                return io.BufferedReader(_ReportingFile(str(path)))
            except FileNotFoundError:
                raise StoreError(f"{path} is missing") from None

    def write(self, key: str, data: bytes) -> None:
        path = self._path(key)
        with reporting_os_errors("write", path), self._staged(data) as staged:
            _place(staged.replace, path)

    def create(self, key: str, data: bytes) -> bool:
        path = self._path(key)
        with reporting_os_errors("write", path), self._staged(data) as staged:
            try:
                _place(lambda target: target.hardlink_to(staged), path)  # Unlike a rename, a link never replaces.
            except FileExistsError:
                return False
            return True

    def upload(self, key: str, path: Path) -> None:
        target = self._path(key)
        with reporting_os_errors("write", target):
            _flush(path)
            try:
                _place(path.replace, target)
            except OSError as error:
                if error.errno != errno.EXDEV:
                    raise
                with self._staged(b"") as staged:
                    shutil.copyfile(path, staged)
                    _flush(staged)
                    _place(staged.replace, target)
                path.unlink()

    def scratch(self) -> Path:
        folder = self._root / SCRATCH
        with reporting_os_errors("write in", self._root):
            _make_folder(folder)
        if not self._swept:
            self._swept = True
            sweep_abandoned(folder)
        return folder

    def list(self, prefix: str) -> list[Blob]:
        with reporting_os_errors("list", self._root / prefix):
            return sorted(self._walk(checked_folder(prefix)), key=lambda blob: blob.key)

    def delete(self, keys: Iterable[str]) -> None:
        folders: set[Path] = set()
        for key in keys:
            path = self._path(key)
            with reporting_os_errors("delete", path):
                path.unlink(missing_ok=True)
            folders.update(Path(key).parents[:-2])  # A top folder stays, with the permissions that it was given.
        for folder in sorted(folders, reverse=True):
            with suppress(OSError):  # rmdir refuses a folder that a writer has just used.
                (self._root / folder).rmdir()

    def uri(self, key: str) -> str:
        # DuckDB takes every name for a glob pattern.
        return re.sub(r"[\[*?]", r"[\g<0>]", str(self._path(key)))

    def attach(self, connection: duckdb.DuckDBPyConnection) -> None:
        """DuckDB reads local files by itself."""

    def try_lease(self, name: str) -> Lease | None:
        path = self._path(LEASES + name)
        with reporting_os_errors("lock", path):
            _make_folder(path.parent)
            return local_lease.try_lease(path)

    def is_leased(self, name: str) -> bool:
        path = self._path(LEASES + name)
        with reporting_os_errors("read", path):
            return local_lease.is_leased(path)

    def check_writable(self) -> None:
        with reporting_os_errors("write in", self._root), self._staged(b"probe") as staged:
            link = staged.with_suffix(".link")
            with reporting_os_errors("make a hard link, which commits need, in", self._root):
                link.hardlink_to(staged)
            link.unlink()

    def _path(self, key: str) -> Path:
        return self._root / checked_key(key)

    @contextmanager
    def _staged(self, data: bytes) -> Iterator[Path]:
        path = self.scratch() / f"{uuid.uuid4().hex}.part"
        try:
            with path.open("xb") as file:
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            yield path
        finally:
            with suppress(OSError):
                path.unlink()

    def _walk(self, folder: str) -> Iterator[Blob]:
        if folder.startswith(UNLISTED):
            return
        with suppress(FileNotFoundError), os.scandir(self._root / folder) as entries:
            for entry in entries:
                if entry.is_dir():
                    yield from self._walk(f"{folder}{entry.name}/")
                    continue
                with suppress(FileNotFoundError):
                    status = entry.stat()
                    yield Blob(folder + entry.name, status.st_size, status.st_mtime)


class _ReportingFile(io.FileIO):
    def readinto(self, buffer: Any) -> int:
        with reporting_os_errors("read", str(self.name)):
            return super().readinto(buffer)

    def readall(self) -> bytes:
        with reporting_os_errors("read", str(self.name)):
            return super().readall()


def sweep_abandoned(scratch: Path, before: float | None = None) -> None:
    """Delete the temporary files that killed processes left behind: those from `before`, or else from long ago."""
    before = before or time.time() - _ABANDONED_SECONDS
    for entry in (entry for entry in scratch.glob("*") if _TEMPORARY.fullmatch(entry.name)):
        for path in (entry, *entry.glob("*")):
            with suppress(OSError):  # a folder stays, since a live process may spill into it again
                if path.stat().st_mtime < before:
                    path.unlink()


def _place(give_name: Callable[[Path], object], target: Path) -> None:
    """Name a file durably. `delete` may prune its folder at any moment before that, so the folder is made again."""
    for attempts_left in reversed(range(_PLACING_ATTEMPTS)):
        try:
            _make_folder(target.parent)
            give_name(target)
            break
        except FileNotFoundError:
            if not attempts_left:
                raise
    with suppress(FileNotFoundError):
        _flush(target.parent)


def _make_folder(folder: Path) -> None:
    if folder.is_dir():
        return
    with suppress(FileExistsError):  # If what exists is no folder, its first use says so.
        if not folder.parent.exists():
            _make_folder(folder.parent)
        folder.mkdir()
        _flush(folder.parent)


def _flush(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
