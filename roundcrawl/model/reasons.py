"""Why a URL has no document, or has not been fetched."""

from enum import StrEnum


class Reason(StrEnum):
    SCOPE = "scope"
    CHECK_ONLY = "check_only"
    SCHEME = "scheme"
    EXCLUDE_PATTERN = "exclude_pattern"
    INCLUDE_PATTERN = "include_pattern"
    MAX_DEPTH = "max_depth"
    URL_TOO_LONG = "url_too_long"
    TOO_MANY_HOPS = "too_many_hops"
    SIGN_OUT = "sign_out"
    MAX_PAGES = "max_pages"
    TRAP = "trap"
    ROBOTS = "robots"
    ROBOTS_UNAVAILABLE = "robots_unavailable"
    USE = "use"
    USE_UNKNOWN = "use_unknown"
    DNS = "dns"
    ADDRESS_REFUSED = "address_refused"
    CONNECTION = "connection"
    TLS = "tls"
    TIMEOUT = "timeout"
    INTERRUPTED = "interrupted"
    TRUNCATED = "truncated"
    BAD_RESPONSE = "bad_response"
    TOO_LARGE = "too_large"
    UNWANTED_TYPE = "unwanted_type"
    SERVER_ERROR = "server_error"
    HTTP_ERROR = "http_error"
    LOGIN = "login"
    NOT_FOUND = "not_found"
    GONE = "gone"
    REDIRECT = "redirect"
    REDIRECT_LOOP = "redirect_loop"
    NOINDEX = "noindex"
    BOT_CHECK = "bot_check"
    SIGN_IN = "sign_in"
    ERROR_PAGE = "error_page"
    EMPTY = "empty"
    SHELL = "shell"
    STAND_IN = "stand_in"
    PARSE_TIMEOUT = "parse_timeout"
    PARSE_MEMORY = "parse_memory"
    PARSE_ERROR = "parse_error"
    RENDER_FAILED = "render_failed"
    LOCKED = "locked"
    BAD_SITEMAP = "bad_sitemap"
    PURGED = "purged"
    BLOCKED = "blocked"
    WAITING = "waiting"


MEANINGS = {
    Reason.SCOPE: "it is outside the scope of the seeds (setting: scope)",
    Reason.CHECK_ONLY: "it is only an image, or where a checked link redirects to (setting: check_links)",
    Reason.SCHEME: "its scheme is not turned on (setting: schemes)",
    Reason.EXCLUDE_PATTERN: "it matches an exclude pattern of its [[site]] table",
    Reason.INCLUDE_PATTERN: "it matches no include pattern of its [[site]] table",
    Reason.MAX_DEPTH: "it is deeper than max_depth",
    Reason.URL_TOO_LONG: "it is longer than the limit for a URL",
    Reason.TOO_MANY_HOPS: "it lies behind too many redirects or nested sitemaps",
    Reason.SIGN_OUT: "it would end the session of the site's login",
    Reason.MAX_PAGES: "its host has reached max_pages",
    Reason.TRAP: "its URL pattern has stopped yielding new content (overrule with not_traps)",
    Reason.ROBOTS: "robots.txt forbids it",
    Reason.ROBOTS_UNAVAILABLE: "robots.txt could not be read, so nothing may be fetched yet",
    Reason.USE: "its site refuses a use that the corpus is for (setting: use)",
    Reason.USE_UNKNOWN: "the site's TDMRep file could not be read, so nothing may be fetched yet (setting: use)",
    Reason.DNS: "DNS gave no address for its host",
    Reason.ADDRESS_REFUSED: "its address is not public (setting: allow_networks)",
    Reason.CONNECTION: "the connection failed",
    Reason.TLS: "TLS failed (for a private certificate authority, set ca_file)",
    Reason.TIMEOUT: "the request timed out (setting: timeout_seconds)",
    Reason.INTERRUPTED: "its host stayed silent while other work waited",
    Reason.TRUNCATED: "the body was cut off",
    Reason.BAD_RESPONSE: "the answer was malformed",
    Reason.TOO_LARGE: "the body is too large (setting: max_megabytes)",
    Reason.UNWANTED_TYPE: "its type of content is not turned on (setting: content)",
    Reason.SERVER_ERROR: "the server failed, or asked us to come back later",
    Reason.HTTP_ERROR: "the server refused the request",
    Reason.LOGIN: "the site's login did not open it (setting: login)",
    Reason.NOT_FOUND: "the server answered 404, or with a page that says as much",
    Reason.GONE: "the server answered 410",
    Reason.REDIRECT: "it redirects",
    Reason.REDIRECT_LOOP: "it redirects to itself",
    Reason.NOINDEX: "the page says noindex",
    Reason.BOT_CHECK: "the site answered with a bot check",
    Reason.SIGN_IN: "the site answered with a sign-in form",
    Reason.ERROR_PAGE: "the site answered with an error or maintenance page",
    Reason.EMPTY: "the site answered with an empty page",
    Reason.SHELL: "it is an app shell, with scripts and no text of its own",
    Reason.STAND_IN: "the site answered with a text that does not seem to be this page's own",
    Reason.PARSE_TIMEOUT: "parsing it took too long",
    Reason.PARSE_MEMORY: "parsing it took too much memory",
    Reason.PARSE_ERROR: "its extractor failed",
    Reason.RENDER_FAILED: "its scripts could not be run to the end",
    Reason.LOCKED: "the file opens only with a password or a key",
    Reason.BAD_SITEMAP: "it could not be read in full as a sitemap",
    Reason.PURGED: "its host was purged",
    Reason.BLOCKED: "an operator has blocked its host",
    Reason.WAITING: "it is waiting for its turn",
}

OUT_OF_SCOPE = "out_of_scope"  # the feed's reason for a document that `prune` removed; its URL has the exact rule

# Decided from the URL and the settings alone, so judged anew whenever either changes.
BY_RULE = (
    Reason.SCOPE,
    Reason.CHECK_ONLY,
    Reason.SCHEME,
    Reason.EXCLUDE_PATTERN,
    Reason.INCLUDE_PATTERN,
    Reason.MAX_DEPTH,
    Reason.URL_TOO_LONG,
    Reason.TOO_MANY_HOPS,
    Reason.SIGN_OUT,
)
# Not crawled, but with `check_links` asked once whether it answers.
CHECKED = (Reason.SCOPE, Reason.CHECK_ONLY)
# No HTTP request reached the server, so an operator may have these tried again at once.
UNREACHABLE = (Reason.DNS, Reason.ADDRESS_REFUSED, Reason.CONNECTION, Reason.TLS)
# The answer was recognised as a stand-in, so it never becomes a document, even if its change is accepted.
MARKED = (Reason.BOT_CHECK, Reason.SIGN_IN, Reason.ERROR_PAGE, Reason.EMPTY, Reason.SHELL)
# Decided at the fetch, and worth another try under new settings.
BY_SETTING = (Reason.MAX_PAGES, Reason.TRAP, Reason.ROBOTS, Reason.USE, Reason.TOO_LARGE, Reason.UNWANTED_TYPE)
