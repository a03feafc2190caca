"""One seed as a person types it."""

import re
from collections.abc import Iterable

from roundcrawl.web.urls import MAX_URL_LENGTH, has_scheme, host_of, is_valid_host, normalize_with_route

# Most seeds of a long list have nothing for the URL parser to change, and it takes several times as long.
_PLAIN = re.compile(
    r"(https?://)?+((?:[a-z0-9_-]{1,63}+\.)++(?!localhost)[a-z]{2,63}+)((?:/(?!\.)[\w~,=+.-]*+)*+)", re.ASCII
).fullmatch
_LONGEST_PLAIN = 253  # as a host name
_AUTHORITY_END = re.compile(r"[/?#\\]")
_SPACE_OR_CONTROL = re.compile(r"[\s\x00-\x1f\x7f-\x9f\ufffd]").search
# Spaces, the marks that copying from a page or a chat leaves behind, and quotes.
_PADDING = " \t\r\n\xa0\u3000\ufeff\u200b\u200e\u200f\u2060"
_WRAPPERS = ('""', "''", "<>", "\u201c\u201d", "\u2018\u2019")
_CREDENTIALS = re.compile(r"[^/]*+//[^/?#\\]+@").match
# Also in text that is no URL, perhaps because of what its password contains.
_MAY_BE_PASSWORD = re.compile(r"(?<=://)[^/]*@|(?<=:)(?!//).*@")
# A seed that matches is taken for a sitemap until its response shows otherwise. DuckDB reads this pattern too.
NAMES_A_SITEMAP = r"(?i)://[^/]+/[^?#]*\.(xml|xml\.gz|rss|atom)(\?|$)"


def seed_url(text: str) -> str | None:
    """The normal URL that `text` stands for, or None if it is no URL or host name.

    A bare host gets https, except localhost and IP addresses, which seldom have a certificate.
    """
    if (plain := _PLAIN(text)) and len(text) <= _LONGEST_PLAIN and "xn--" not in text:
        return f"{plain[1] or 'https://'}{plain[2]}{plain[3] or '/'}"
    text = text.strip(_PADDING)
    if text[:1] + text[-1:] in _WRAPPERS:
        text = text[1:-1]
    if _SPACE_OR_CONTROL(text):
        return None
    url = normalize_with_route(text) if has_scheme(text) else _with_scheme(text.removeprefix("//"))
    return url if url and len(url) <= MAX_URL_LENGTH and is_valid_host(host_of(url)) else None


def has_credentials(text: str) -> bool:
    """Whether a typed URL has a `user:password@`, which its normal form has not."""
    return "@" in text and _CREDENTIALS(text) is not None


def credentials_warning(typed: Iterable[str]) -> str | None:
    """Return a warning if any typed seed has a user name or password."""
    urls = [url for text in typed if has_credentials(text) and (url := seed_url(text))]
    return dropped_credentials(urls[0], len(urls)) if urls else None


def dropped_credentials(first_url: str, count: int) -> str:
    """What to tell whoever gave `count` seeds with credentials."""
    others = f" and {count - 1:,} more" if count > 1 else ""
    return (
        f"The user name and password of {first_url}{others} were dropped, and are not sent. "
        "To sign in, set an Authorization header with headers_from_env, or a login, in a [[site]] table."
    )


def without_password(text: str) -> str:
    """Return the start of typed text with any password masked, for use in a message."""
    return _MAY_BE_PASSWORD.sub("***@", text[:MAX_URL_LENGTH])


def _with_scheme(text: str) -> str | None:
    authority = _AUTHORITY_END.split(text, maxsplit=1)[0]
    if not authority or "@" in authority:
        return None
    if authority.count(":") > 1 and not authority.startswith("["):
        return normalize_with_route(f"http://[{authority}]{text[len(authority) :]}") if "::" in authority else None
    url = normalize_with_route(f"https://{text}")
    if url is None:
        return None
    host = host_of(url)
    written_host, _, port = authority.partition(":")
    last_label = host.rpartition(".")[2]
    if last_label.isdigit() and written_host != host:
        # The URL parser reads "42" and "1.5" as addresses.
        return None
    if last_label.isdigit() or last_label == "localhost" or host.startswith("["):
        return normalize_with_route(f"http://{text}")
    is_domain = "." in host and len(last_label) > 1 and last_label[0].isalpha()
    return url if is_domain or ("." not in host and port) else None
