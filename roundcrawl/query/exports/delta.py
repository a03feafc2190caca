"""Documents as a Delta table, which a later export brings up to date."""

from roundcrawl.errors import InputError
from roundcrawl.query.exports.files import Exported
from roundcrawl.query.followers.delta import DELTA_TABLE
from roundcrawl.query.followers.update import update
from roundcrawl.store.store import Store


def export(store: Store, destination: str, where: str | None) -> Exported:
    """Create the table at `destination`, or bring it up to date."""
    if where is not None:
        raise InputError("a Delta table holds all documents, so it takes no --where: filter when you read it")
    done = update(store, DELTA_TABLE, destination)
    return Exported(done.upserts + done.deletes, "change", [f"{destination}, which is at version {done.version}"])
