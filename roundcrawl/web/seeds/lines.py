"""The lines of a seed list, from bytes that arrive in pieces."""

from collections.abc import Iterable, Iterator

import webencodings

from roundcrawl.web.inflate import InflateError

BLOCK_BYTES = 2**20
_LONGEST_LINE = 64 * 2**20


class Lines:
    """Yields the lines in blocks. Afterwards `damage` says why they ended early, if they did.

    The text is UTF-8, or the UTF-16 that its byte order mark names. Any other byte becomes U+FFFD.
    """

    def __init__(self, pieces: Iterable[bytes]) -> None:
        self._pieces = pieces
        self.damage: str | None = None

    def __iter__(self) -> Iterator[list[str]]:
        rest = ""
        try:
            for text in webencodings.iter_decode(self._pieces, "utf-8")[0]:
                rest += text
                # A CR at the very end may be half of a CR LF.
                if len(rest) >= BLOCK_BYTES and (end := max(rest.rfind("\n"), rest.rfind("\r", 0, -1)) + 1):
                    yield _split(rest[:end])
                    rest = rest[end:]
                if len(rest) > _LONGEST_LINE:
                    self.damage = f"a line is over {_LONGEST_LINE >> 20} MiB long"
                    return
        except InflateError as error:
            self.damage = str(error)
            rest = rest[: max(rest.rfind("\n"), rest.rfind("\r")) + 1]  # half a URL is another URL
        if rest := rest.removesuffix("\x1a"):  # the end-of-file mark that `copy` adds on Windows
            yield _split(rest)


def _split(text: str) -> list[str]:
    """Split text into lines. Byte order marks are dropped everywhere, since lists are often concatenated."""
    return text.replace("\ufeff", "").replace("\r\n", "\n").replace("\r", "\n").removesuffix("\n").split("\n")
