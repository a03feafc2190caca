"""What the Launchpad asks an operator for."""

import dagster as dg
from pydantic import Field

_HOST = "A host name, such as www.example.org. It covers every port and scheme."
_REASON = "Why, for the record in the `controls` view."
_UNTIL = "When it ends by itself: a span such as 90m or 7d, or an ISO 8601 time in UTC."


class Signed(dg.Config):
    who: str | None = Field(default=None, description="Your name. Default: the user that Dagster runs as.")
    reason: str | None = Field(default=None, description=_REASON)


class SeedForm(Signed):
    urls: list[str] = Field(description="URLs or host names.")


class RecrawlForm(Signed):
    urls: list[str] = Field(default=[], description="These pages. Give one of urls, host and all.")
    host: str | None = Field(default=None, description="Every page of this host.")
    all: bool = Field(default=False, description="Every page.")


class UnblockForm(Signed):
    host: str = Field(description=_HOST)


class PauseForm(Signed):
    until: str | None = Field(default=None, description=_UNTIL)


class BlockForm(UnblockForm, PauseForm):
    reason: str = Field(description=_REASON)


class ThrottleForm(BlockForm):
    delay_seconds: float = Field(description="The least time between two requests. 0 lifts the throttle.")
