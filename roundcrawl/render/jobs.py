"""What the browser is given, and what it gives back."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class BrowserRequest:
    """Something that a page asks for."""

    url: str
    method: str
    headers: Mapping[str, str]  # those that the page set itself, with names in lower case
    body: bytes
    kind: Literal["script", "data", "frame"]


@dataclass(frozen=True)
class BrowserResponse:
    """The answer to a request. The page may read it whatever its origin, so whoever answers has to apply CORS."""

    status: int
    headers: Mapping[str, str]
    body: bytes = b""
    url: str | None = None  # where redirects ended, if elsewhere


@dataclass(frozen=True)
class Job:
    """A page to render, with the function that answers its requests."""

    url: str  # may end in a #/route
    page: BrowserResponse
    clock: float  # where the page's time starts, so that a render can be repeated
    answer: Callable[[BrowserRequest], Awaitable[BrowserResponse | None]]  # None fails the request
    click: tuple[str, ...] = ()  # CSS selectors of what to press


@dataclass(frozen=True)
class Rendered:
    """A page after its scripts have run."""

    html: bytes  # in UTF-8
    url: str  # its location at the end, which scripts may have changed
    is_cut: bool  # it was still growing when a limit ended the render


@dataclass(frozen=True)
class Navigation:
    """The page went to another document."""

    url: str


@dataclass(frozen=True)
class RenderFailure:
    """Why a page could not be rendered."""

    detail: str
