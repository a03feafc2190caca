"""Requests to S3 for the keys of one store: what their answers mean, and what to say when they fail."""

import time
import uuid
from collections.abc import Callable
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from functools import partial
from pathlib import Path
from typing import Any

import boto3
from boto3.s3.transfer import TransferConfig
from botocore import exceptions as boto_errors
from botocore.config import Config

from roundcrawl.errors import StoreError
from roundcrawl.store.backends.blobs import Blob, checked_folder, checked_key
from roundcrawl.store.backends.s3_outages import Outages, ResultT

PART_BYTES = 16 << 20
READ_TIMEOUT_SECONDS = 20
_DELETES_PER_REQUEST = 1000  # The most that DeleteObjects takes.
_ATTEMPTS = 4
_PASSING_CODES = {"InternalError": 500, "ServiceUnavailable": 503, "SlowDown": 503}  # with the status of each
_BROKEN_BODY = (boto_errors.ResponseStreamingError, boto_errors.IncompleteReadError, boto_errors.ReadTimeoutError)


@dataclass(frozen=True)
class Download:
    """Some or all of a file's bytes. `age_seconds` is by the service's clock alone, and 0 if it does not say."""

    data: bytes
    file_size: int
    etag: str
    age_seconds: float


class Bucket:
    """Sends the requests for one store's keys, and reports each failure as a StoreError."""

    def __init__(self, name: str, prefix: str, client: Any = None, outage_seconds: float = 0) -> None:
        self._name, self._prefix = name, checked_folder(prefix)
        self.location = f"s3://{name}/{prefix}".removesuffix("/")
        self._client = client or _default_client(self.location)
        self.outages = Outages(outage_seconds)

    def impatient(self) -> "Bucket":
        """Return the same bucket, but one that does not wait out an outage."""
        return Bucket(self._name, self._prefix.removesuffix("/"), self._client)

    def url(self, key: str) -> str:
        return f"{self.location}/{key}"

    def get(self, key: str, **options: str) -> Download | None:
        """Download a file, or return None if there is none."""
        return self._ask("read", key, lambda: self._get(key, options))

    def get_tail(self, key: str, size: int) -> Download | None:
        """Download the last `size` bytes of a file, or return None if there is none."""
        try:
            return self.get(key, Range=f"bytes=-{size}")
        except StoreError as error:
            if _code(error.__cause__) != "InvalidRange":
                raise
        return self.get(key)  # An empty file has no range to give.

    def put(self, key: str, data: bytes) -> None:
        self._ask("write", key, lambda: self._client.put_object(**self._address(key), Body=data))

    def put_if(self, key: str, data: bytes, etag: str | None) -> str | None:
        """Write if the file has this ETag or, given None, does not exist. The new ETag, or None if refused."""
        return self._ask("write", key, partial(self._put_if, key, data, etag, _new_mark()))

    def put_file(self, key: str, path: Path) -> None:
        """Upload a local file, in parts if it is large."""
        self._ask("write", key, partial(self._put_file, key, path, _new_mark()))

    def walk(self, folder: str) -> list[Blob]:
        """List every file below a folder."""
        pages = self._client.get_paginator("list_objects_v2")
        listing = pages.paginate(Bucket=self._name, Prefix=self._prefix + checked_folder(folder))
        return [
            Blob(entry["Key"].removeprefix(self._prefix), entry["Size"], entry["LastModified"].timestamp())
            for page in self._ask("list", folder, lambda: list(listing))
            for entry in page.get("Contents", ())
            if not entry["Key"].endswith("/")  # Consoles make such keys, to stand for folders.
        ]

    def delete(self, keys: list[str]) -> None:
        for start in range(0, len(keys), _DELETES_PER_REQUEST):
            batch = [self._address(key)["Key"] for key in keys[start : start + _DELETES_PER_REQUEST]]
            self._ask("delete", keys[start], partial(self._delete, batch))

    def _delete(self, names: list[str], attempt: int = 1) -> None:
        """DeleteObjects answers 200 and lists the keys that failed, so boto3 does not try those again."""
        objects = {"Objects": [{"Key": name} for name in names], "Quiet": True}
        errors = self._client.delete_objects(Bucket=self._name, Delete=objects).get("Errors", ())
        failures = [error for error in errors if error.get("Code") != "NoSuchKey"]
        for failure in failures:
            if failure.get("Code") not in _PASSING_CODES:
                cause = f"{failure.get('Code')}: {failure.get('Message')}"
                raise StoreError(f"cannot delete s3://{self._name}/{failure.get('Key')}: {cause}")
        if failures and attempt == _ATTEMPTS:  # From here on it is an outage like any other.
            status = {"HTTPStatusCode": _PASSING_CODES[failures[0]["Code"]]}
            raise boto_errors.ClientError({"Error": failures[0], "ResponseMetadata": status}, "DeleteObjects")
        if failures:
            time.sleep(0.05 * 2**attempt)
            self._delete([failure["Key"] for failure in failures], attempt + 1)

    def _get(self, key: str, options: dict[str, str], attempts: int = _ATTEMPTS) -> Download | None:
        try:
            response = self._client.get_object(**self._address(key), **options)
        except boto_errors.ClientError as error:
            if _code(error) == "NoSuchKey":
                return None
            raise
        try:
            return _download(response)
        except _BROKEN_BODY:  # boto3 retries only until the headers have arrived.
            if attempts == 1:
                raise
            return self._get(key, options, attempts - 1)

    def _put_if(self, key: str, data: bytes, etag: str | None, mark: dict[str, str], attempt: int = 1) -> str | None:
        condition = {"IfMatch": etag} if etag else {"IfNoneMatch": "*"}
        try:
            return str(self._client.put_object(**self._address(key), Body=data, Metadata=mark, **condition)["ETag"])
        except boto_errors.ClientError as error:
            if _code(error) in ("PreconditionFailed", "NoSuchKey"):
                return self._etag_if_marked(key, mark)
            if _code(error) != "ConditionalRequestConflict" or attempt == _ATTEMPTS:
                raise
        time.sleep(0.05 * 2**attempt)  # Another write was under way, and may yet fail.
        return self._put_if(key, data, etag, mark, attempt + 1)

    def _put_file(self, key: str, path: Path, mark: dict[str, str]) -> None:
        with path.open("rb") as file:
            if path.stat().st_size <= PART_BYTES:
                self._client.put_object(**self._address(key), Body=file.read())
                return
            parts = TransferConfig(multipart_threshold=PART_BYTES, multipart_chunksize=PART_BYTES, max_concurrency=4)
            try:
                self._client.upload_fileobj(file, **self._address(key), ExtraArgs={"Metadata": mark}, Config=parts)
            except boto_errors.ClientError as error:
                if _code(error) != "NoSuchUpload" or not self._etag_if_marked(key, mark):
                    raise

    def _address(self, key: str) -> dict[str, str]:
        return {"Bucket": self._name, "Key": self._prefix + checked_key(key)}

    def _etag_if_marked(self, key: str, mark: dict[str, str]) -> str | None:
        """When the answer to a write is lost, boto3 sends it again and is refused. The mark shows whose write won."""
        try:
            response = self._client.head_object(**self._address(key))
        except boto_errors.ClientError as error:
            if _code(error) in ("404", "NoSuchKey"):
                return None
            raise
        metadata = {name.lower(): value for name, value in response["Metadata"].items()}
        return str(response["ETag"]) if mark.items() <= metadata.items() else None

    def _ask(self, action: str, key: str, request: Callable[[], ResultT]) -> ResultT:
        def once() -> ResultT:
            try:
                return request()
            except (boto_errors.BotoCoreError, boto_errors.ClientError, OSError) as error:
                raise StoreError(f"cannot {action} {self.url(key)}: {self._cause(error)}") from error

        return self.outages.retry(once)

    def _cause(self, error: Exception) -> str:
        endpoint = self._client.meta.endpoint_url
        if isinstance(error, boto_errors.NoCredentialsError):
            return "no AWS credentials were found (set AWS_PROFILE, or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY)"
        if isinstance(error, boto_errors.ReadTimeoutError | boto_errors.ConnectTimeoutError):
            return f"{endpoint} did not answer in time"
        if isinstance(error, boto_errors.EndpointConnectionError):
            return f"cannot connect to {endpoint}"
        if not isinstance(error, boto_errors.ClientError):
            return " ".join(str(error).split())
        if _code(error) == "NoSuchBucket":
            return f"there is no bucket {self._name} at {endpoint}"
        if _code(error) == "PreconditionFailed":
            return "it was replaced while it was being read"
        status, message = error.response["ResponseMetadata"]["HTTPStatusCode"], error.response["Error"].get("Message")
        return f"{endpoint} answered {status} ({_code(error)}: {message})"


def _default_client(location: str) -> Any:
    retries = {"mode": "standard", "total_max_attempts": 5}
    timeouts = {"connect_timeout": 5, "read_timeout": READ_TIMEOUT_SECONDS}
    config = Config(**timeouts, retries=retries, max_pool_connections=32, tcp_keepalive=True)
    try:
        return boto3.Session().client("s3", config=config)  # The default session is not thread-safe.
    except (boto_errors.BotoCoreError, boto_errors.ClientError, ValueError) as error:
        raise StoreError(f"cannot open {location}: {error}") from error


def _download(response: dict[str, Any]) -> Download:
    data = response["Body"].read()
    size = int(response["ContentRange"].rpartition("/")[2]) if response.get("ContentRange") else len(data)
    try:
        now = parsedate_to_datetime(response["ResponseMetadata"]["HTTPHeaders"]["date"])
        age_seconds = (now - response["LastModified"]).total_seconds()
    except (KeyError, TypeError, ValueError):
        age_seconds = 0
    return Download(data, size, response["ETag"], age_seconds)


def _new_mark() -> dict[str, str]:
    return {"write-id": uuid.uuid4().hex}


def _code(error: BaseException | None) -> str | None:
    return error.response.get("Error", {}).get("Code") if isinstance(error, boto_errors.ClientError) else None
