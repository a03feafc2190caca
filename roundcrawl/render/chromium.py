"""Finds the browser, and starts it so that it has no network, no secrets and no privileges."""

import asyncio
import os
import shutil
import signal
import socket
import subprocess
import tempfile
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from pathlib import Path
from typing import Any

from roundcrawl.errors import CrawlError, InputError
from roundcrawl.render.devtools import BrowserError, DevTools
from roundcrawl.settings import Settings

_PROGRAMS = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome")
_NOBODY = 65534  # the user and the group, by convention
# What a browser needs to start, and to find its libraries, fonts, language and time zone.
_KEPT_VARIABLES = ("PATH", "LD_LIBRARY_PATH", "FONTCONFIG_FILE", "FONTCONFIG_PATH", "LANG", "TZ")
_START_SECONDS, _CLOSE_SECONDS = 120, 5
_LARGEST_MESSAGE = 2**29
# Chromium speaks DevTools on descriptors 3 and 4, and exits when they close, even if the crawl was killed.
_LAUNCHER = '"$@" --user-data-dir="$HOME/profile" 3<&0 4<&0 </dev/null; rm -rf "$HOME"'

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
_UNWANTED_FEATURES = (
    *("HttpsUpgrades", "HttpsFirstBalancedModeAutoEnable"),  # these would change the page's URL
    *("BackForwardCache", "RenderDocument", "ProactivelySwapBrowsingInstance"),  # a tab keeps its process and frame
    *("PaintHolding", "Translate", "OptimizationHints", "MediaRouter", "SpareRendererForSitePerProcess"),
    # Each window would run its own toolbar and address bar as web pages, which doubles the memory.
    *("InitialWebUI", "PreloadTopChromeWebUI", "WebUIReloadButton"),
    *("WebUIOmniboxPopup", "WebUIOmniboxAimPopup", "WebUIOmniboxFullPopup"),
)
_FLAGS = (
    *NO_NETWORK,
    *("--headless", "--remote-debugging-pipe", "--no-startup-window", "--no-first-run", "--password-store=basic"),
    *("--disable-gpu", "--disable-extensions", "--disable-breakpad", "--disable-field-trial-config"),
    *("--disable-dev-shm-usage", "--disable-hang-monitor", "--js-flags=--max-old-space-size=512"),
    f"--disable-features={','.join(_UNWANTED_FEATURES)}",
)


def find_chromium(settings: Settings) -> str:
    """Return the path of the browser's program. InputError says what has to be installed."""
    for program in [settings.chromium] if settings.chromium else _PROGRAMS:
        if path := shutil.which(program):
            return str(Path(path).absolute())
    if settings.chromium:
        raise InputError(f"the setting chromium names {settings.chromium!r}, which is no program")
    raise InputError("the setting render needs Chromium: put it on PATH, or name its program in the setting chromium")


async def start_chromium(program: str, running: AsyncExitStack) -> DevTools:
    """Start the browser, which ends when `running` is closed."""
    if os.geteuid() != 0:
        return await running.enter_async_context(_chromium(program))
    with suppress(CrawlError):
        return await running.enter_async_context(_chromium(program))
    # Root is usual in containers, most of which allow no sandbox.
    return await running.enter_async_context(_chromium(program, "--no-sandbox"))


@asynccontextmanager
async def _chromium(program: str, *flags: str) -> AsyncIterator[DevTools]:
    ours, theirs = socket.socketpair()
    folder = tempfile.TemporaryDirectory(prefix="chromium-", dir="/tmp", ignore_cleanup_errors=True)
    with ours, theirs, folder as home, tempfile.TemporaryFile() as log:  # $TMPDIR may be closed to the user nobody
        environment = {name: os.environ[name] for name in _KEPT_VARIABLES if name in os.environ}
        options = {
            "env": environment | {"HOME": home, "TMPDIR": home},
            "cwd": home,
            "start_new_session": True,
            **_unprivileged(home),
        }
        command = ["/bin/sh", "-c", _LAUNCHER, "sh", program, *_FLAGS, *flags]
        devtools = DevTools(*await asyncio.open_unix_connection(sock=ours, limit=_LARGEST_MESSAGE))
        process = subprocess.Popen(command, stdin=theirs.fileno(), stdout=log, stderr=log, **options)
        theirs.close()
        try:
            try:
                await asyncio.wait_for(devtools.call("", "Browser.getVersion"), _START_SECONDS)
            except (BrowserError, TimeoutError):
                said = os.pread(log.fileno(), 10_000, 0).decode(errors="replace")
                raise CrawlError(f"cannot start {program} to render pages: {_explain(said)}") from None
            yield devtools
        finally:
            devtools.close()
            await asyncio.to_thread(_end, process)


def _end(process: subprocess.Popen[bytes]) -> None:
    with suppress(subprocess.TimeoutExpired):
        process.wait(_CLOSE_SECONDS)
    with suppress(ProcessLookupError, PermissionError):  # macOS refuses if only zombies are left
        os.killpg(process.pid, signal.SIGKILL)
    process.wait()


def _unprivileged(home: str) -> dict[str, Any]:
    if os.geteuid() != 0:
        return {}
    try:
        os.chown(home, _NOBODY, _NOBODY)
    except OSError as error:
        raise CrawlError(
            f"pages are not rendered as root, and the user nobody cannot be used here ({error.strerror}): "
            "run the crawl as another user"
        ) from None
    return {"user": _NOBODY, "group": _NOBODY, "extra_groups": []}


def _explain(output: str) -> str:
    if "sandbox" in output.lower():
        return "it cannot set up its sandbox here"
    hint = ". Under root it runs as the user nobody: install it where every user can run it"
    return (output.strip()[-300:] or "it did not answer") + (hint if "Permission denied" in output else "")
