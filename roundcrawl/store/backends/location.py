"""From the location that a user typed to the files there."""

import re
from pathlib import Path
from typing import Any

from roundcrawl.errors import InputError
from roundcrawl.store.backends.blobs import Blobs
from roundcrawl.store.backends.local import LocalBlobs


def open_blobs(location: str, s3_client: Any = None, lease_seconds: float = 30, outage_seconds: float = 0) -> Blobs:
    """Open a folder or `s3://bucket/prefix`. Nothing is created there before the first write."""
    if match := re.fullmatch(r"s3://([\w.-]+)(?:/+(.*?))?/*", location, re.IGNORECASE | re.ASCII):
        bucket, prefix = match[1], match[2] or ""
        if prefix and not {"", ".", ".."}.isdisjoint(prefix.split("/")):
            raise InputError(f"the prefix in {location} has a part that is empty, '.' or '..'")
        from roundcrawl.store.backends.s3 import S3Blobs
        from roundcrawl.store.backends.s3_bucket import Bucket

        return S3Blobs(Bucket(bucket, prefix, s3_client, outage_seconds), lease_seconds)
    if not location or "\0" in location or re.match(r"[a-z][a-z0-9+.-]*://|s3:", location, re.IGNORECASE):
        raise InputError(f"a store is a folder or s3://bucket/prefix, not {location!r}")
    try:
        return LocalBlobs(Path(location).expanduser())
    except (OSError, RuntimeError) as error:  # An unknown ~user, a loop of links, or a deleted working folder.
        raise InputError(f"cannot use {location} as a store: {error}") from error
