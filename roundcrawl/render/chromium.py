"""Finds the browser, and says how it is started so that it has no network, no secrets and no privileges."""

import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from roundcrawl.errors import CrawlError, InputError
from roundcrawl.settings import Settings

_PROGRAMS = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome")
_NOBODY = 65534  # the user and the group, by convention
# What a browser needs to start, and to find its libraries, fonts, language and time zone.
_KEPT_VARIABLES = ("PATH", "HOME", "TMPDIR", "LD_LIBRARY_PATH", "FONTCONFIG_FILE", "FONTCONFIG_PATH", "LANG", "TZ")

# Interception answers a page's requests. These stop what it never sees: sockets, preconnects, the browser's own calls.
NO_NETWORK = (
    "--host-resolver-rules=MAP * ~NOTFOUND",  # names and literal addresses alike
    "--proxy-server=socks5://nowhere.invalid:1",
    "--proxy-bypass-list=<-loopback>",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",  # the same, as the headless shell spells it
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-pings",
)


def find_chromium(settings: Settings) -> str:
    """Return the path of the browser's program. InputError says what has to be installed."""
    if find_spec("playwright") is None:
        raise InputError('the setting render needs playwright: pip install "roundcrawl[render]"')
    for program in [settings.chromium] if settings.chromium else _PROGRAMS:
        if path := shutil.which(program):
            return path
    if settings.chromium:
        raise InputError(f"the setting chromium names {settings.chromium!r}, which is no program")
    raise InputError("the setting render needs Chromium: put it on PATH, or name its program in the setting chromium")


@contextmanager
def browser_launch(program: str) -> Iterator[dict[str, Any]]:
    """Playwright's options for starting `program` with a bare environment, and never as root."""
    environment = {name: os.environ[name] for name in _KEPT_VARIABLES if name in os.environ}
    if os.geteuid() != 0:
        yield {"executable_path": program, "env": environment}
        return
    with tempfile.TemporaryDirectory(prefix="chromium-", dir="/tmp", ignore_cleanup_errors=True) as home:
        try:
            os.chown(home, _NOBODY, _NOBODY)  # in /tmp, as $TMPDIR may be closed to that user
        except OSError as error:
            raise CrawlError(
                f"pages are not rendered as root, and the user nobody cannot be used here ({error.strerror}): "
                "run the crawl as another user"
            ) from None
        environment |= {"HOME": home, "TMPDIR": home, "ROUNDCRAWL_USER": str(_NOBODY)}
        environment |= {"ROUNDCRAWL_PYTHON": sys.executable, "ROUNDCRAWL_CHROMIUM": str(Path(program).absolute())}
        yield {"executable_path": Path(__file__).with_name("as_nobody.sh"), "env": environment}
