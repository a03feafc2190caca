"""Every setting, with its default and meaning. docs/settings.md is generated from here."""

import os
import re
from functools import cached_property
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, Field, PrivateAttr, model_validator

from roundcrawl.errors import InputError
from roundcrawl.settings import values
from roundcrawl.settings.login import Login, secret_fingerprint
from roundcrawl.settings.scraping import RecordRule
from roundcrawl.settings.sensitivity import Sensitivity, flags_of
from roundcrawl.web.urls import domain_of, host_of, matches_wildcard, twin_url, twins

MAX_SHARDS = 999  # partition keys have three digits
DEFAULT_MEGABYTES = {"html": 10, "text": 30, "office": 200, "pdf": 200, "images": 20, "media": 100}
PLUGIN_MEGABYTES = 20
DEFAULT_CONTENT = ["html", "pdf", "office", "text"]
HTML_ALONE = ["html"]  # the `content` of formats 1 and 2, where no other was named
CHUNK_CHARACTERS = 2000


class Site(BaseModel):
    """A `[[site]]` table. Where several match a host they are merged, the most specific last."""

    model_config = values.STRICT

    host: values.HostPattern
    """`example.org` with its `www.` twin, `*.example.org` for all below too, `*` for every host. A path is ignored."""
    include: list[values.Pattern] = []
    """Regular expressions, searched for in the whole URL. If there are any, a page other than a seed has to match."""
    exclude: list[values.Pattern] = []
    """A URL that matches one is not fetched."""
    max_depth: int | None = Field(default=None, ge=0)
    """Most links between a seed and a page."""
    max_pages: int | None = Field(default=None, ge=0)
    """Most distinct pages to request from each host, over the life of the store."""
    delay_seconds: values.NonNegative | None = None
    """The first delay. It is also the floor, unless the same table or a more specific one has a `min_delay_seconds`."""
    min_delay_seconds: values.NonNegative | None = None
    """The floor to which the host's delay falls while it is healthy."""
    connections: int = Field(default=1, ge=1, le=2)
    """2 allows a second connection while the host stays healthy."""
    priority: values.Positive = 1
    """Multiplies the importance of the host's pages."""
    revisit_hours: values.Positive | None = None
    """A fixed interval between visits, in place of the estimated one."""
    hot: list[values.Pattern] = []
    """A page that matches one is revisited within an hour, ahead of other work."""
    not_traps: list[values.Pattern] = []
    """A URL that matches one is never held back as a trap."""
    headers_from_env: Annotated[dict[values.HeaderName, str], Sensitivity.FROM_ENVIRONMENT, Sensitivity.NEEDED] = {}
    """Extra request headers, each with the environment variable that holds its value. Not allowed with `*`."""
    headers_origins: list[values.Origin] = []
    """URLs whose scheme and port get the headers too, [as a seed's do](logins.md#tokens). Default: a URL in `host`."""
    login: Annotated[Login | None, Sensitivity.FROM_ENVIRONMENT, Sensitivity.NEEDED] = None
    """The site's login form: `url` is its page, and `fields_from_env` has each field's environment variable."""
    follow_nofollow: bool = False
    """Follow links that are marked `nofollow`. For a site of one's own."""
    fields: dict[str, values.ValueSelector] = {}
    """Names with CSS selectors, which may end in `::attr(name)`. The values land in `documents.fields`."""
    records: list[RecordRule] = []
    """Rules that read typed rows from a page, for the view `records`. Their keys are below."""
    extractor: Literal["blocks", "trafilatura", "fast"] | None = None
    """In place of the top-level `extractor`."""
    keep: list[values.ElementSelector] = []
    """CSS selectors. On a page where one matches, the content is these elements, whatever the extractor thinks."""
    drop: list[values.ElementSelector] = []
    """CSS selectors for elements that are never content. Their links are still followed."""
    render: Literal["never", "always", "auto"] | None = None
    """In place of the top-level `render`."""
    click: list[values.ElementSelector] = []
    """CSS selectors of what a render presses, until it goes or brings nothing new."""
    allow_posts: list[values.Pattern] = []
    """Regular expressions for the URLs to which the host's pages may POST, such as a GraphQL endpoint."""
    _has_rules_of_twin: bool = PrivateAttr(default=False)

    @model_validator(mode="before")
    @classmethod
    def _keep_origin_of_host(cls, given: Any) -> Any:
        has_headers = isinstance(given, dict) and given.get("headers_from_env")
        if has_headers and str(given.get("host")).lower().startswith(("http://", "https://")):
            return {**given, "headers_origins": given.get("headers_origins", [given["host"]])}
        return given

    @model_validator(mode="after")
    def _keep_secrets_on_one_site(self) -> Self:
        if self.host == "*" and self.headers_from_env:
            raise ValueError("headers_from_env needs a named host, or every site would get the headers")
        if self.login and domain_of(host_of(self.login.url)) != domain_of(self.host.removeprefix("*.")):
            raise ValueError(f"login.url has to be within the domain of {self.host}, since cookies do not leave it")
        return self

    def applies_to(self, host: str) -> bool:
        """Whether the table's rules count for `host`, as they do for a `www.` twin. Secrets need `covers`."""
        return self.covers(host) or host in twins(self.host)

    def matches(self, patterns: list[str], url: str) -> bool:
        """Whether any pattern matches `url`. Rules taken from the `www.` twin are tried under both host names."""
        urls = (url, twin_url(url)) if patterns and self._has_rules_of_twin else (url,)
        return any(re.search(pattern, each) for pattern in patterns for each in urls)

    def covers(self, host: str) -> bool:
        return self.host in ("*", host) or matches_wildcard(self.host, host)

    def headers(self) -> dict[str, str]:
        found = {name: os.environ.get(variable, "").strip() for name, variable in self.headers_from_env.items()}
        for name, value in found.items():
            if not value or not value.isprintable():
                raise InputError(
                    f"the environment variable {self.headers_from_env[name]}, for the {name} header "
                    f"of {self.host}, is not set to one line of text"
                )
        return found

    @property
    def has_session(self) -> bool:
        return self.login is not None or "cookie" in map(str.lower, self.headers_from_env)

    def access(self) -> dict[str, str]:
        """Return fingerprints of the settings that decide which pages the site shows us, and which links we follow."""
        parts = {
            "login": self.login and self.login.fingerprint(),
            "headers": self.headers_from_env and secret_fingerprint(repr(sorted(self.headers().items()))),
            "nofollow": self.follow_nofollow and "followed",
        }
        return {name: part for name, part in parts.items() if isinstance(part, str)}


_OWN_HOST_ONLY = {"host", *(key for key in Site.model_fields if Sensitivity.FROM_ENVIRONMENT in flags_of(Site, key))}


class Settings(BaseModel):
    """The top-level keys of `crawl.toml`."""

    model_config = values.STRICT

    agent: values.Agent = "roundcrawl"
    """The product token, for robots.txt and the User-Agent header."""
    contact: values.HeaderValue | None = None
    """A URL or address, sent in User-Agent, at which site owners can reach you. A crawl without one warns."""
    signing_key_file: Annotated[str | None, Sensitivity.SECRET, Sensitivity.NEEDED] = None
    """A PEM file with the Ed25519 key that [signs every request](signing.md). It needs the extra `sign`."""
    signature_agent: values.SignatureAgent | None = None
    """The URL, such as `https://crawler.example.org`, that serves the directory which `roundcrawl keys` prints."""
    scope: Literal["seeds", "prefix", "host", "domain", "web"] = "host"
    """How far [links are followed](crawling.md#seeds-and-scope): `seeds`, `prefix`, `host`, `domain` or `web`."""
    check_links: bool = False
    """Ask once whether each image, and each link outside the scope, [answers](broken-links.md). Nothing is stored."""
    use: list[Literal["search", "ai-input", "ai-train"]] = []
    """[What the corpus is for](use.md): `search`, `ai-input`, `ai-train`. A page whose site refuses one is left out."""
    shards: int = Field(default=4, ge=1, le=MAX_SHARDS)
    """The shard count of a new store. `roundcrawl reshard` changes that of an existing one."""
    delay_seconds: values.NonNegative = 1
    """A host's first delay, from the end of one response to the next request."""
    min_delay_seconds: values.NonNegative = 0.5
    """The floor to which a healthy host's delay falls. If you set a lower `delay_seconds`, that is the floor."""
    ip_requests_per_second: values.Positive = 8
    """The cap for one address, over all its hosts and all shards."""
    allow_networks: list[values.Network] = []
    """Non-public ranges that may be contacted. A seed typed as `localhost` or such an address opens its own port."""
    dns_servers: list[values.DnsServer] = []
    """`["ip:port", ...]`, used in rotation. Empty means the system's."""
    ca_file: Annotated[str | None, Sensitivity.ONE_MACHINE, Sensitivity.NEEDED] = None
    """A PEM file of certificate authorities to trust beside the usual ones."""
    proxy: Annotated[values.Proxy | None, Sensitivity.SECRET, Sensitivity.NEEDED] = None
    """An HTTP proxy. Names are still resolved and checked here, but the proxy makes the last hop."""
    timeout_seconds: values.Positive = 30
    """For a whole request. Each megabyte that arrives adds two seconds."""
    max_connections: int = Field(default=600, ge=1)
    """Requests in flight in one process. Fewer are used if the limit on open files is too low."""
    schemes: list[str] = Field(default=["http", "https"], min_length=1)
    """URL schemes to fetch: `http`, `https`, `ftp` or a plugin's."""
    content: list[str] = Field(default=DEFAULT_CONTENT, min_length=1)
    """What to keep: `html`, `pdf`, `office`, `text`, `images`, `media` or a plugin's name. A store keeps its own."""
    max_megabytes: dict[str, values.Positive] = {}
    """Body limits by kind of content. Defaults: html 10, text 30, pdf and office 200, media 100, any other 20."""
    ocr: bool = False
    """Read the scanned pages of PDF files. It needs the program `tesseract`."""
    ocr_languages: list[str] = []
    """The languages of the scans, by Tesseract's names, such as `deu` or `eng`. By default all that are installed."""
    extractor: Literal["blocks", "trafilatura", "fast"] = "blocks"
    """What finds the main text: `blocks`, `trafilatura` or `fast`. A store keeps its own until you name another."""
    chunk_characters: int = Field(default=CHUNK_CHARACTERS, ge=20)
    """The longest chunk. Code, a link, an image or a table row may be longer, as it is kept whole."""
    delta_table: Annotated[values.Location | None, Sensitivity.ONE_MACHINE, Sensitivity.NEEDED] = None
    """A folder or `s3://…` in which a Delta table of `documents` is brought up to date after each round."""
    render: Literal["never", "always", "auto"] = "never"
    """Which pages have their scripts run, in Chromium: `never`, `always`, or `auto` for empty shells alone."""
    renders_per_round: int | None = Field(default=None, ge=1)
    """Most pages that each shard renders in one round. The rest wait for the next."""
    render_seconds: values.Positive = 30
    """The time limit of one render, not counting its waits for answers."""
    chromium: Annotated[str | None, Sensitivity.ONE_MACHINE] = None
    """The browser's program. By default Chromium or Chrome is looked for on `PATH`."""
    parse_workers: Annotated[int | None, Sensitivity.ONE_MACHINE] = Field(default=None, ge=1)
    """Parser processes for HTML, and for each type of file in use. By default one a core of the CPU quota, up to 8."""
    round_seconds: values.Positive = 300
    """A fetch batch's deadline."""
    checkpoint_seconds: values.Positive = 30
    """The most work that a crash may lose."""
    linger_seconds: values.NonNegative = 30
    """A crawl ends when nothing will fall due within this time."""
    batch_urls: int = Field(default=25_000, ge=1, le=900_000)
    """Most URLs in one shard's frontier snapshot."""
    revisit_days: values.Positive = 3
    """The revisit budget, as the mean interval between two fetches of a page."""
    revisit_share: float = Field(default=0.75, ge=0, le=1)
    """The share of capacity for revisits; discovery gets the rest. Either takes what the other leaves."""
    sitemap_seconds: values.Positive = 3600
    """The interval between two fetches of a sitemap or feed."""
    hold_days: values.NonNegative = 3
    """How long a mass change is held on a site that otherwise works. A stand-in waits for `accept`. 0 holds nothing."""
    archive_days: values.NonNegative = 30
    """How long an older version of a page is kept after a newer one arrived."""
    grace_seconds: values.NonNegative = 3600
    """How long a replaced file is kept for readers. Keep it above your longest query or backup."""
    lease_seconds: values.Positive = 30
    """On S3, how long a silent worker keeps its shards."""
    outage_seconds: values.NonNegative = 600
    """On S3, how long to wait for a service that has stopped answering, before giving up."""
    memory_megabytes: Annotated[int, Sensitivity.ONE_MACHINE] = Field(default=600, ge=128)
    """DuckDB's memory cap within a round. Beyond it, work spills to disk."""
    shards_per_run: int | None = Field(default=None, ge=1)
    """For a fleet: how many shards go into each Dagster run of a round. By default one run has them all."""
    alert_webhook: Annotated[values.HttpUrl | None, Sensitivity.SECRET] = None
    """Gets a JSON POST when a round fails, a check fails or the crawl stalls."""
    metrics_address: Annotated[values.ListenAddress | None, Sensitivity.ONE_MACHINE] = None
    """The `host:port` at which a crawl serves `/metrics` for Prometheus. It needs the extra `metrics`."""
    stall_seconds: values.Positive = 1800
    """The crawl has stalled when URLs are due and nothing has been fetched for this long."""
    max_error_rate: float = Field(default=0.25, ge=0, le=1)
    """The share of a round's requests that may fail before its `error_rate` check does."""
    site: list[Site] = []
    """Tables that override settings for some hosts."""

    @model_validator(mode="after")
    def _limit_known_content(self) -> Self:
        if unknown := sorted(self.max_megabytes.keys() - {*DEFAULT_MEGABYTES, *self.content}):
            raise ValueError(f"max_megabytes names {unknown[0]!r}, which is no kind of content")
        return self

    @model_validator(mode="after")
    def _keep_signature_headers(self) -> Self:
        names = {name.lower() for site in self.site for name in site.headers_from_env}
        if self.signature_agent and names & {"signature", "signature-input", "signature-agent"}:
            raise ValueError("headers_from_env cannot set the Signature headers of a signed crawl")
        return self

    def for_host(self, host: str) -> Site:
        """Merge the `[[site]]` tables that apply to `host` into one. The table of its `www.` twin gives no secrets."""
        names = twins(host)
        found = tuple(
            (index, site.host in names[1:])
            for index, site in enumerate(self._sites)
            if site.host in names or site.covers(host)
        )
        if found not in self._merged:
            given: dict[str, Any] = {"host": "*"}
            for index, is_of_twin in sorted(found, key=lambda each: self._sites[each[0]].host == host):
                own = self._sites[index].model_dump(exclude_unset=True, exclude=_OWN_HOST_ONLY if is_of_twin else None)
                if own.get("delay_seconds") is not None:  # a wider table's floor must not undercut it
                    given.pop("min_delay_seconds", None)
                given |= own
            merged = Site(**given)
            merged._has_rules_of_twin = any(is_of_twin for _, is_of_twin in found)
            self._merged[found] = merged
        return self._merged[found]

    def delays(self, host: str) -> tuple[float, float]:
        """The first delay of `host`, and its floor."""
        site = self.for_host(host)
        first, floor = self.delay_seconds, self.min_delay_seconds
        if "delay_seconds" in self.model_fields_set:
            floor = min(first, floor)
        if site.min_delay_seconds is not None:
            floor = site.min_delay_seconds
        if site.delay_seconds is not None:
            first = site.delay_seconds
            floor = first if site.min_delay_seconds is None else min(first, floor)
        return max(first, floor), floor

    def sends_secrets_to(self, host: str) -> bool:
        """Whether `host` may get credentials: headers go to their table's hosts, a login's cookies to its domain."""
        logins = (domain_of(host_of(site.login.url)) for site in self.site if site.login)
        return bool(self.for_host(host).headers_from_env) or domain_of(host) in logins

    def render_mode(self, host: str) -> str:
        return self.for_host(host).render or self.render

    @property
    def renders(self) -> bool:
        return self.render != "never" or any(site.render not in (None, "never") for site in self.site)

    def max_bytes(self, kind: str) -> int:
        return int((DEFAULT_MEGABYTES | self.max_megabytes).get(kind, PLUGIN_MEGABYTES) * 2**20)

    @cached_property
    def _sites(self) -> list[Site]:
        return sorted(self.site, key=lambda site: (not site.host.startswith("*"), len(site.host)))

    @cached_property
    def _merged(self) -> dict[tuple[tuple[int, bool], ...], Site]:
        return {}
