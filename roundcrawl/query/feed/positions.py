"""Names a committed round, and with it the history that led to it."""

from dataclasses import dataclass

from duckdb import DuckDBPyConnection

from roundcrawl.query.connection import first_row

# For a round from before format 3, the time of its commit serves as the stamp.
_POSITION = """SELECT round, coalesce(stamp, epoch_us(measured_at)) AS stamp FROM internal.coverage
    WHERE host IS NULL AND ($1 IS NULL OR round = $1) ORDER BY round DESC LIMIT 1"""


@dataclass(frozen=True)
class Position:
    """A round of the store. A restored backup may reach the same number again, but not with the same stamp."""

    round: int
    stamp: int


BEGINNING = Position(-1, 0)  # before the first round, and so in every history


def read_position(connection: DuckDBPyConnection, number: int | None = None) -> Position:
    """Return the position of the given round, or else of the last. It is BEGINNING if there is no such round."""
    row = first_row(connection, _POSITION, number)
    return Position(**row) if row else BEGINNING


def is_in_history(connection: DuckDBPyConnection, position: Position) -> bool:
    """Whether the store has this very round. It has not if it was restored from a backup that is older."""
    return read_position(connection, position.round) == position
