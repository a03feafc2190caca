"""Finds the fetcher for each URL scheme, and enforces the timeout on all of them."""

import asyncio
import logging
from collections.abc import Iterable
from importlib.metadata import entry_points
from importlib.util import find_spec

from roundcrawl.errors import InputError, missing_extra
from roundcrawl.net.exchange import Failure, Fetcher, FetcherOptions, FetchError, Request, Response
from roundcrawl.web.urls import scheme_of

ENTRY_POINT_GROUP = "roundcrawl.fetchers"

_log = logging.getLogger(__name__)


class Fetchers:
    """A fetch always ends in a Response, so a fetcher that fails costs only its page."""

    def __init__(self, schemes: Iterable[str], options: FetcherOptions) -> None:
        self._by_scheme: dict[str, Fetcher] = {}
        http: Fetcher | None = None  # one for both schemes, which share a host's connection and cookies
        for scheme in schemes:
            if scheme in ("http", "https"):
                self._by_scheme[scheme] = http = http or _http(options)
            else:
                self._by_scheme[scheme] = _ftp(options) if scheme == "ftp" else _plugin(scheme, options)

    async def fetch(self, request: Request) -> Response:
        scheme = scheme_of(request.url)
        fetcher = self._by_scheme.get(scheme)
        if fetcher is None:
            return Response(failure=Failure.connection, detail=f"the scheme {scheme} is not turned on")
        try:
            async with asyncio.timeout(request.timeout_seconds) as timeout:
                if request.memory:
                    request.memory.timeout = timeout
                response: object = await fetcher.fetch(request)
        except TimeoutError:
            return Response(failure=Failure.timeout, detail=f"no whole answer in {request.timeout_seconds:g} s")
        except FetchError as error:
            detail = _text(str(error))
            return Response(
                failure=error.failure, detail=detail, was_sent=error.was_sent, is_our_fault=error.is_our_fault
            )
        except Exception as error:
            failure = Failure.connection if isinstance(error, OSError) else Failure.bad_response
            return Response(failure=failure, detail=_text(f"the {scheme} fetcher raised {error!r}"))
        if not isinstance(response, Response):
            detail = f"the {scheme} fetcher returned {type(response).__name__}, not a Response"
            return Response(failure=Failure.bad_response, detail=detail)
        return response

    async def close(self) -> None:
        for scheme, fetcher in self._by_scheme.items():
            try:
                await fetcher.close()
            except Exception as error:
                _log.warning("The %s fetcher failed to close: %r", scheme, error)


def _text(detail: str) -> str:
    return detail[:300].encode(errors="replace").decode()


def _http(options: FetcherOptions) -> Fetcher:
    from roundcrawl.net.http import HttpFetcher

    return HttpFetcher(options)


def _ftp(options: FetcherOptions) -> Fetcher:
    if find_spec("aioftp") is None:
        raise missing_extra("the scheme ftp", "ftp")
    from roundcrawl.net.ftp import FtpFetcher

    return FtpFetcher(options)


def _plugin(scheme: str, options: FetcherOptions) -> Fetcher:
    plugins = entry_points(group=ENTRY_POINT_GROUP)
    if scheme not in plugins.names:
        known = ", ".join(sorted({"http", "https", "ftp", *plugins.names}))
        raise InputError(f"no fetcher for the scheme {scheme!r}; there are fetchers for {known}")
    try:
        fetcher: Fetcher = plugins[scheme].load()(options)
    except Exception as error:
        raise InputError(f"the plugin for {scheme!r} ({plugins[scheme].value}) failed to load: {error!r}") from error
    return fetcher
