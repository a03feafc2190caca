"""A loopback proxy in front of an S3 service, which lets a test spoil chosen requests."""

import http.client
import re
import threading
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from enum import Enum, auto
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

import boto3
from botocore import UNSIGNED
from botocore.auth import S3SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.config import Config
from botocore.credentials import Credentials

from tests.support.seaweed import CREDENTIALS


class Fault(Enum):
    ERROR = auto()
    CONFLICT = auto()
    DENY = auto()
    STALL = auto()
    LOSE_ANSWER = auto()
    CUT_BODY = auto()
    FAIL_KEYS = auto()  # of a delete, which still answers 200


_REFUSALS = {
    Fault.ERROR: (503, "SlowDown"),
    Fault.DENY: (403, "AccessDenied"),
    Fault.CONFLICT: (409, "ConditionalRequestConflict"),
}


@dataclass
class FaultProxy:
    upstream: str
    endpoint: str = ""
    requests: list[str] = field(default_factory=list)  # "METHOD /target", as they arrived
    dropped_headers: set[str] = field(default_factory=set)  # in lower case
    is_down: bool = False
    page_size: int | None = None
    pending: list[tuple[str, str, Fault]] = field(default_factory=list)
    closed: threading.Event = field(default_factory=threading.Event)
    _lock: threading.Lock = field(default_factory=threading.Lock)

    def spoil(self, method, fault, *, times=1, containing=""):
        with self._lock:
            self.pending += [(method, containing, fault)] * times

    def client(self, attempts=2, read_timeout=30):
        """It does not sign: the proxy does, after it has changed the request."""
        retries = {"mode": "standard", "total_max_attempts": attempts}
        config = Config(signature_version=UNSIGNED, read_timeout=read_timeout, retries=retries)
        return boto3.client("s3", endpoint_url=self.endpoint, config=config)

    def take_fault(self, method, target):
        with self._lock:
            self.requests.append(f"{method} {target}")
            if self.is_down:
                return Fault.ERROR
            for index, (wanted, part, _) in enumerate(self.pending):
                if wanted == method and part in target:
                    return self.pending.pop(index)[2]
        return None

    def forward(self, method, target, headers, body):
        if self.page_size and "list-type=2" in target:
            target += f"&max-keys={self.page_size}"
        unwanted = self.dropped_headers | {"host", "expect"}
        kept = {name: value for name, value in headers.items() if name.lower() not in unwanted}
        request = AWSRequest(method, self.upstream + target, kept, body)
        S3SigV4Auth(Credentials(*CREDENTIALS.values()), "s3", "us-east-1").add_auth(request)
        with closing(http.client.HTTPConnection(urlsplit(self.upstream).netloc, timeout=60)) as connection:
            connection.request(method, target, body, dict(request.headers))
            response = connection.getresponse()
            return response.status, response.getheaders(), response.read()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def relay(self):
        proxy = self.server.proxy
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        fault = proxy.take_fault(self.command, self.path)
        self.close_connection = True
        if fault is Fault.STALL:
            proxy.closed.wait()
            return
        if fault in _REFUSALS:
            status, code = _REFUSALS[fault]
            headers, answer = [], f"<Error><Code>{code}</Code><Message>Try again</Message></Error>".encode()
        elif fault is Fault.FAIL_KEYS:
            keys = re.findall(rb"<Key>.*?</Key>", body)
            errors = b"".join(b"<Error>%s<Code>InternalError</Code></Error>" % key for key in keys)
            status, headers, answer = 200, [], b"<DeleteResult>%s</DeleteResult>" % errors
        else:
            status, headers, answer = proxy.forward(self.command, self.path, self.headers, body)
        if fault is Fault.LOSE_ANSWER:
            return
        self.send_response_only(status)
        fields = {"content-length": len(answer)} | {name.lower(): value for name, value in headers}
        fields.pop("transfer-encoding", None)
        for name, value in (fields | {"connection": "close"}).items():
            self.send_header(name, value)
        with suppress(ConnectionError):
            self.end_headers()
            self.wfile.write(answer[: len(answer) // 2] if fault is Fault.CUT_BODY else answer)

    do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = relay


@contextmanager
def proxying(upstream):
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        proxy = server.proxy = FaultProxy(upstream, f"http://127.0.0.1:{server.server_port}")
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield proxy
        finally:
            proxy.closed.set()
            server.shutdown()
