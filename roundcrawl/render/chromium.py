"""Finds the browser, and says how it is started so that it has no network."""

import shutil
from importlib.util import find_spec

from roundcrawl.errors import InputError
from roundcrawl.settings import Settings

_PROGRAMS = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome")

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
    if find_spec("playwright") is None:
        raise InputError('the setting render needs playwright: pip install "roundcrawl[render]"')
    for program in [settings.chromium] if settings.chromium else _PROGRAMS:
        if path := shutil.which(program):
            return path
    if settings.chromium:
        raise InputError(f"the setting chromium names {settings.chromium!r}, which is no program")
    raise InputError("the setting render needs Chromium: put it on PATH, or name its program in the setting chromium")
