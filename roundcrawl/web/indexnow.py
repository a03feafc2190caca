"""IndexNow submissions, as specified at indexnow.org/documentation."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import webencodings

from roundcrawl.web.urls import (
    MAX_URL_LENGTH,
    host_of,
    normalize_host,
    normalize_with_route,
    origin_of,
    scheme_of,
    target_of,
)

MAX_PING_URLS = 10_000

_BAD_FORMAT = 400
_UNPROCESSABLE = 422
_IS_KEY = re.compile(r"[A-Za-z0-9-]{8,128}").fullmatch
# Some servers read these as a step up, which would lead out of the key file's directory.
_HIDDEN_PARENT = re.compile(r"(?:/|%2F|%5C)\.\.(?:/|%2F|%5C|;|$)", re.IGNORECASE).search
_ESCAPED_SLASH = re.compile(r"%2F|%5C", re.IGNORECASE).search


class PingError(Exception):
    """A submission that is refused, with the HTTP status to answer."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


@dataclass(frozen=True)
class Ping:
    """Normalized URLs of one origin. They count only once the file at `key_url` is seen to contain `key`."""

    host: str
    key: str
    key_url: str
    urls: list[str]


def read_get(query: Mapping[str, str]) -> list[Ping]:
    """The ping in the decoded parameters `url`, `key` and, optionally, `keyLocation`."""
    url, key = _text(query, "url"), _text(query, "key")
    return _pings(host_of(_web_url(url)), key, query.get("keyLocation"), [url])


def read_post(body: bytes) -> list[Ping]:
    """The pings in a JSON submission, one for each origin."""
    try:
        fields = json.loads(body)
    except (ValueError, RecursionError):
        raise PingError(_BAD_FORMAT, "the body is not valid JSON") from None
    if not isinstance(fields, dict):
        raise PingError(_BAD_FORMAT, "the body must be a JSON object")
    host, key = normalize_host(_text(fields, "host")), _text(fields, "key")
    if host is None:
        raise PingError(_BAD_FORMAT, "host is not a host name")
    urls = fields.get("urlList")
    if not isinstance(urls, list) or not urls or not all(isinstance(url, str) for url in urls):
        raise PingError(_BAD_FORMAT, "urlList must be a list of one or more URLs")
    if len(urls) > MAX_PING_URLS:
        raise PingError(_BAD_FORMAT, f"urlList has {len(urls):,} URLs, and the limit is {MAX_PING_URLS:,}")
    key_location = None if fields.get("keyLocation") in (None, "") else _text(fields, "keyLocation")
    return _pings(host, key, key_location, urls)


def contains_key(body: bytes, key: str) -> bool:
    """Whether a key file contains the key and nothing else, unlike an error page that echoes its URL."""
    return bool(key) and webencodings.decode(body, "utf-8")[0].strip() == key


def _pings(host: str, key: str, key_location: str | None, written_urls: Sequence[str]) -> list[Ping]:
    urls = dict.fromkeys(map(_web_url, written_urls))
    if not _IS_KEY(key):
        raise PingError(_UNPROCESSABLE, "key must be 8 to 128 letters, digits or dashes")
    key_target = f"/{key}.txt"
    if key_location:
        key_url = _web_url(key_location)
        if host_of(key_url) != host:
            raise PingError(_UNPROCESSABLE, f"keyLocation is not on {host}")
        key_target = target_of(key_url)
    key_path = key_target.partition("?")[0]
    directory = key_path.rpartition("/")[0] + "/"
    if _HIDDEN_PARENT(key_path) or _ESCAPED_SLASH(key_path):
        raise PingError(_UNPROCESSABLE, "the path of keyLocation hides which directory it is in")
    by_origin: dict[str, list[str]] = {}
    for url in urls:
        if host_of(url) != host:
            raise PingError(_UNPROCESSABLE, f"{url[:200]} does not belong to {host}")
        path = target_of(url).partition("?")[0]
        if directory != "/" and (not path.startswith(directory) or _HIDDEN_PARENT(path)):
            raise PingError(_UNPROCESSABLE, f"{url[:200]} is outside {directory[:200]}, the directory of keyLocation")
        by_origin.setdefault(origin_of(url), []).append(url)
    return [Ping(host, key, origin + key_target, listed) for origin, listed in by_origin.items()]


def _text(fields: Mapping[str, object], name: str) -> str:
    value = fields.get(name)
    if not isinstance(value, str) or not value:
        raise PingError(_BAD_FORMAT, f"{name} is missing or is not text")
    return value


def _web_url(written: str) -> str:
    url = normalize_with_route(written)
    if url is None or scheme_of(url) not in ("http", "https"):
        raise PingError(_BAD_FORMAT, f"{written[:200]!r} is not an http or https URL")
    if len(url) > MAX_URL_LENGTH:
        raise PingError(_BAD_FORMAT, f"{url[:200]} is longer than {MAX_URL_LENGTH:,} characters")
    return url
