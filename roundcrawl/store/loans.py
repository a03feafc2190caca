"""The notes by which a process borrows a host's turn from the batch that owns it. See fetch/loans.py.

A turn is the right to send the host's next request.
A loan has up to three small files, each written once. They are no part of any commit, and are deleted once they expire.
"""

import time
from contextlib import suppress
from enum import StrEnum

from pydantic import BaseModel, ValidationError

from roundcrawl.model.records import Host
from roundcrawl.policy.clocks import is_ahead
from roundcrawl.store.store import ROUNDS, Store

_FOLDER = f"{ROUNDS}loans/"


class Step(StrEnum):
    """How far a loan has come."""

    ASKED = "asked"  # by the borrower
    GRANTED = "granted"  # by the owner, once it has no request to the host in flight
    RETURNED = "returned"  # by the borrower


class Note(BaseModel):
    """One step of a loan, with the host's pace as its writer knows it."""

    loan: str
    step: Step
    host: str
    written_at: float
    expires_at: float
    last_request_at: float | None = None
    held_until_at: float | None = None
    crawl_delay_seconds: float = 0

    def answer(self, step: Step, host: Host, ready_at: float = 0) -> "Note":
        """The next step of this loan. It is kept until `ready_at` at least."""
        return Note(
            loan=self.loan,
            step=step,
            host=self.host,
            written_at=time.time(),
            expires_at=max(self.expires_at, ready_at),
            last_request_at=host.last_request_at,
            held_until_at=host.held_until_at,
            crawl_delay_seconds=host.crawl_delay_seconds if step is Step.GRANTED else 0,
        )


class LoanNotes:
    """Reads and writes the notes of all loans in a store."""

    def __init__(self, store: Store) -> None:
        self._blobs = store.blobs
        self._read: dict[str, Note] = {}

    def write(self, note: Note) -> None:
        self._blobs.write(f"{_FOLDER}{note.loan}.{note.step}", note.model_dump_json().encode())

    def current(self, *, deletes_expired: bool = False) -> list[Note]:
        """The notes that have not expired. With `deletes_expired`, the others are deleted."""
        notes = {}
        for blob in self._blobs.list(_FOLDER):
            with suppress(ValidationError):  # it has just been deleted
                known = self._read.get(blob.key)
                notes[blob.key] = known or Note.model_validate_json(self._blobs.read(blob.key) or b"")
        self._read, now = notes, time.time()
        expired = {key for key, note in notes.items() if note.expires_at < now or is_ahead(note.written_at, now)}
        if deletes_expired and expired:
            self._blobs.delete(expired)
        return [note for key, note in notes.items() if key not in expired]


def open_loans(notes: list[Note]) -> list[Note]:
    """The requests for a turn that has not been given back."""
    returned = {note.loan for note in notes if note.step is Step.RETURNED}
    return [note for note in notes if note.step is Step.ASKED and note.loan not in returned]
