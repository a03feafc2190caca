"""Types of setting that need more checking than a range."""

import ipaddress
import re
from contextlib import suppress
from typing import Annotated
from urllib.parse import urlsplit

from pydantic import AfterValidator, ConfigDict, Field

from roundcrawl.errors import InputError
from roundcrawl.paths import expanded
from roundcrawl.web.selectors import check_value_selector, split_selector
from roundcrawl.web.urls import normalize, normalize_host, origin_of


def _agent(text: str) -> str:
    if not re.fullmatch(r"[A-Za-z_-]+", text):  # RFC 9309, 2.2.1
        raise ValueError("should hold only letters, '-' and '_'")
    return text


def _header_value(text: str) -> str:
    if not re.fullmatch(r"[ -~]+", text):
        raise ValueError("should be printable ASCII")
    return text


def _header_name(text: str) -> str:
    if not re.fullmatch(r"[\w!#$%&'*+.^`|~-]+", text, re.ASCII):
        raise ValueError("is not a header name")
    if text.lower() in ("host", "user-agent", "connection", "content-length", "transfer-encoding"):
        raise ValueError("is a header that roundcrawl sets itself")
    return text


def _network(text: str) -> str:
    return str(ipaddress.ip_network(text, strict=False))


def dns_endpoint(server: str) -> str:
    """Return a DNS server as `address:port`. Raise ValueError unless it is an IP address, with or without a port."""
    is_bare_ipv6 = server.count(":") > 1 and not server.startswith("[")
    with suppress(ValueError):
        parts = urlsplit(f"//[{server}]" if is_bare_ipv6 else f"//{server}")
        address, port = ipaddress.ip_address(parts.hostname or ""), parts.port or 53
        if parts.port != 0 and not re.search(r"[/?#@\s]", server):
            return f"[{address}]:{port}" if address.version == 6 else f"{address}:{port}"
    raise ValueError("should be an IP address, with or without a port")


def _dns_server(text: str) -> str:
    dns_endpoint(text)
    return text


def split_address(text: str) -> tuple[str, int]:
    """Return the host and the port of `host:port`, or raise ValueError."""
    found = re.fullmatch(r"(?:\[([\da-fA-F:.]{2,45})\]|((?:[\w-]{1,63}\.)*[\w-]{1,63})):(\d{1,5})", text, re.ASCII)
    if not found or not 0 < int(found[3]) < 2**16:
        raise ValueError("should be host:port, such as 127.0.0.1:9464, with a port from 1 to 65535")
    return found[1] or found[2], int(found[3])


def _proxy(url: str) -> str:
    if urlsplit(url).scheme != "http":
        raise ValueError("should be of the form http://[user:password@]host:port")
    return url


def _http_url(text: str) -> str:
    with suppress(ValueError):  # its message quotes a part of the URL, which may be the password
        parts = urlsplit(text)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0:
            return text
    advice = ", with any / ? # @ [ or ] in its password percent-encoded" if "@" in text else ""
    raise ValueError(f"should be an http:// or https:// URL{advice}")


def _signature_agent(url: str) -> str:
    if not re.fullmatch(r"https?://[\w.:\[\]-]+(/[\w./~%-]*)?", url, re.ASCII) or not normalize(url):
        raise ValueError("should be a URL such as https://crawler.example.org, in ASCII, with no password or query")
    return url


def _normal_url(text: str) -> str:
    if (url := normalize(text)) is None:
        raise ValueError("is not a URL")
    return url


def _pattern(text: str) -> str:
    try:
        re.compile(text)
    except re.error as error:
        raise ValueError(f"is not a regular expression ({error})") from None
    return text


def _value_selector(text: str) -> str:
    try:
        check_value_selector(text)
    except InputError as error:
        raise ValueError(str(error)) from None
    return text


def _element_selector(text: str) -> str:
    if split_selector(text).css != text:
        raise ValueError("should select elements, with no ::text or ::attr(name)")
    return _value_selector(text)


def _host_pattern(text: str) -> str:
    if text == "*":
        return text
    name = text.removeprefix("*.")
    host = None if "*" in name else normalize_host(name)
    if host is None:
        raise ValueError("should be a host name, '*.' and a domain, or '*'")
    return host if name == text else f"*.{host}"


def _location(text: str) -> str:
    """Check a folder or S3 URL. A folder is made absolute, so that it is the same for every process."""
    if not text or ("://" in text and not text.lower().startswith("s3://")):
        raise ValueError("should be a folder or s3://bucket/prefix")
    return text if "://" in text else str(expanded(text).absolute())


Location = Annotated[str, AfterValidator(_location)]
Agent = Annotated[str, AfterValidator(_agent)]
HeaderValue = Annotated[str, AfterValidator(_header_value)]
HeaderName = Annotated[str, AfterValidator(_header_name)]
Network = Annotated[str, AfterValidator(_network)]
DnsServer = Annotated[str, AfterValidator(_dns_server)]
ListenAddress = Annotated[str, AfterValidator(lambda text: split_address(text) and text)]
HttpUrl = Annotated[str, AfterValidator(_http_url)]
NormalUrl = Annotated[HttpUrl, AfterValidator(_normal_url)]
Proxy = Annotated[HttpUrl, AfterValidator(_proxy)]
SignatureAgent = Annotated[str, AfterValidator(_signature_agent)]
Origin = Annotated[NormalUrl, AfterValidator(origin_of)]
Pattern = Annotated[str, AfterValidator(_pattern)]
ValueSelector = Annotated[str, AfterValidator(_value_selector)]
ElementSelector = Annotated[str, AfterValidator(_element_selector)]
HostPattern = Annotated[str, AfterValidator(_host_pattern)]
NonNegative = Annotated[float, Field(ge=0, le=1e9)]
Positive = Annotated[float, Field(gt=0, le=1e9)]

# For every table of a settings file.
STRICT = ConfigDict(strict=True, extra="forbid", frozen=True, allow_inf_nan=False, use_attribute_docstrings=True)
