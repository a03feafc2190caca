"""What the exports to files share. A file gets its name only when the whole export is written."""

import os
import uuid
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from duckdb import DuckDBPyConnection, IOException

from roundcrawl.errors import CrawlError, InputError
from roundcrawl.query.connection import querying
from roundcrawl.store.privacy import create_output
from roundcrawl.store.store import Store

PathOf = Callable[[str], Path]  # where to write the file of a given name
Writer = Callable[[DuckDBPyConnection, str, PathOf], int]  # writes the rows of a subquery, and counts them

# Maps go out as JSON text: Hugging Face `datasets` has no map type, and wants the same keys in every object.
DOCUMENT_COLUMNS = """doc_id AS id, coalesce(text, '') AS text, * EXCLUDE (doc_id, text) REPLACE (
    to_json(fields)::VARCHAR AS fields, to_json(details)::VARCHAR AS details, to_json(signals)::VARCHAR AS signals)"""


@dataclass(frozen=True)
class Exported:
    """What an export wrote: so many `rows`, each a `noun`, in these places."""

    rows: int
    noun: str
    paths: Sequence[str | Path]


@dataclass(frozen=True)
class FileFormat:
    """An export format that writes new files in a local folder."""

    write: Writer
    patterns: tuple[str, ...]  # that match the names of its files
    source: str = "documents"  # the view or subquery that it exports
    noun: str = "document"

    def export(self, store: Store, destination: str, where: str | None) -> Exported:
        """Write the rows that match `where` under hidden names, and rename the files once all are whole."""
        if not destination or "://" in destination:
            raise InputError(f"an export goes to a local folder, not to {destination!r}")
        folder, drafts = Path(destination), dict[Path, Path]()

        def draft(name: str) -> Path:
            path = drafts.setdefault(folder / name, folder.absolute() / f".{name}.{uuid.uuid4().hex[:8]}.partial")
            create_output(store, path)
            return path

        try:
            self._refuse_overwriting(folder)
            with querying(store, bounded=True) as connection:
                rows = self._write_drafts(connection, _filter_rows(connection, self.source, where), folder, draft)
            for path in drafts.values():
                with path.open("rb") as file:
                    os.fsync(file.fileno())
            self._refuse_overwriting(folder)
            for name, path in drafts.items():
                path.rename(name)
        except OSError as error:
            raise CrawlError(f"cannot write in {folder}: {error.strerror}") from None
        finally:
            for path in drafts.values():
                path.unlink(missing_ok=True)
        return Exported(rows, self.noun, list(drafts))

    def _refuse_overwriting(self, folder: Path) -> None:
        if folder.exists() and not folder.is_dir():
            raise InputError(f"{folder} is not a folder")
        if earlier := [path for pattern in self.patterns for path in folder.glob(pattern)]:
            raise InputError(f"{earlier[0]} exists: delete the earlier export, or choose another folder")

    def _write_drafts(self, connection: DuckDBPyConnection, source: str, folder: Path, draft: PathOf) -> int:
        try:
            folder.mkdir(parents=True, exist_ok=True)
            return self.write(connection, source, draft)
        except (OSError, IOException) as error:
            if isinstance(error, IOException) and ".partial" not in str(error):
                raise
            raise CrawlError(f"cannot write in {folder}: {getattr(error, 'strerror', None) or error}") from None


def _filter_rows(connection: DuckDBPyConnection, source: str, where: str | None) -> str:
    """Return a subquery for the rows of `source` that match the user's condition."""
    if where is None:
        return source
    query = f"FROM {source} WHERE (\n{where.encode(errors='replace').decode()}\n)"
    if len(connection.extract_statements(query)) != 1:
        raise InputError("--where takes one condition, such as \"host = 'example.org'\"")
    connection.execute(f"DESCRIBE {query}")  # so that a mistake is reported before anything is written
    return f"({query})"
