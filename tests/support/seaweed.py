"""A real S3 service for tests: SeaweedFS on loopback."""

import json
import os
import signal
import uuid
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tests.support.programs import free_port, require, running, wait_until

CREDENTIALS = {"AWS_ACCESS_KEY_ID": "test-key", "AWS_SECRET_ACCESS_KEY": "test-secret"}
READ_ONLY_KEY = "read-only-key"  # Goes with the same secret.
BUCKET = "crawls"
_ENDPOINT, _LOG = "endpoint.txt", "weed.log"


@dataclass(frozen=True)
class Seaweed:
    endpoint: str
    client: Any
    bucket: str = BUCKET

    def new_location(self):
        # One bucket serves all tests, since each further one takes volumes of its own.
        return f"s3://{self.bucket}/{uuid.uuid4().hex[:12]}"


@contextmanager
def starting_s3(folder):
    """Starts the service in `folder`, and does not wait for it."""
    weed = require("weed")
    access_key, secret_key = CREDENTIALS.values()
    user = {"name": "tests", "credentials": [{"accessKey": access_key, "secretKey": secret_key}], "actions": ["Admin"]}
    reader = {"name": "reader", "credentials": [{"accessKey": READ_ONLY_KEY, "secretKey": secret_key}]}
    (folder / "s3.json").write_text(json.dumps({"identities": [user, reader | {"actions": ["Read", "List"]}]}))
    ports = {
        f"{part}.port{kind}": free_port() for part in ("master", "volume", "filer", "s3") for kind in ("", ".grpc")
    }
    flags = ports | {
        "dir": folder,
        "ip": "127.0.0.1",
        "ip.bind": "127.0.0.1",
        "master.telemetry": "false",
        "master.raftHashicorp": "true",  # A lone master elects itself sooner with it.
        "master.electionTimeout": "1s",
        "master.volumeSizeLimitMB": 256,
        "volume.max": 32,
        "volume.minFreeSpace": "50MiB",
        "s3.config": folder / "s3.json",
        "s3.port.iceberg": 0,
    }
    (folder / _ENDPOINT).write_text(f"http://127.0.0.1:{ports['s3.port']}")
    command = [weed, "-logtostderr", "server", "-s3", *(f"-{name}={value}" for name, value in flags.items())]
    options = {"cwd": folder, "env": os.environ | {"WEED_MASTER_VOLUME_GROWTH_COPY_1": "1"}}
    try:
        with running(command, folder / _LOG, stop=signal.SIGKILL, **options):
            yield
    finally:
        for port in ports.values():  # It puts a Unix socket for each port in /tmp, whatever TMPDIR says.
            for path in Path("/tmp").glob(f"seaweedfs-*-{port}.sock"):
                path.unlink()


def wait_for_s3(folder):
    """The service that any process has started in `folder`, once it takes writes."""
    import boto3
    from botocore.config import Config
    from botocore.exceptions import BotoCoreError, ClientError

    endpoint = (folder / _ENDPOINT).read_text()
    client = boto3.client("s3", endpoint_url=endpoint, config=Config(retries={"total_max_attempts": 1}))

    def takes_writes():
        try:
            if not client.list_buckets()["Buckets"]:
                client.create_bucket(Bucket=BUCKET)
            # A new master takes one write, then stalls all others until it is 15 s old. No test should meet that.
            return [client.put_object(Bucket=BUCKET, Key=key, Body=b"ready") for key in ("first", "second")]
        except (BotoCoreError, ClientError):
            return False

    try:
        wait_until(takes_writes, "SeaweedFS to start", timeout=120)
    except TimeoutError as error:
        error.add_note((folder / _LOG).read_text(errors="replace")[-3000:])
        raise
    return Seaweed(endpoint, client)
