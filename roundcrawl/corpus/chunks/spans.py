"""Finds the Markdown within a line that has to stay in one chunk. Half of a code span would be read as markup."""

import re

JOINED = "\ud800"  # stored text never has it
# Every branch of a pattern opens with a plain character, so that `re` can skip to those and need not try each place.
_TABLE_ROW = r"\n(?P<row>[ >]*+\|.*)"  # it is never cut, and is left as it is since a header is copied
_TARGET = r"\((?P<target><[^<>\s]*>|[^()\s]*)\)"
_ESCAPE_OR_CODE = re.compile(rf"{_TABLE_ROW}|\\.|`(?P<ticks>`*+).*?(?<!`)`(?P=ticks)(?!`)")
_IMAGE = re.compile(rf"{_TABLE_ROW}|!\[[^\[\]]*+\]{_TARGET}")
_LINK = re.compile(rf"{_TABLE_ROW}|\[[^\[\]]*+\]{_TARGET}")
_MARKUP_IN_TARGET = re.compile(r"[<*~\[]|\b_|_\b")


def mask_spans(markdown: str, limit: int) -> str:
    """Replace all but the first character of each escape, code span, image and link by JOINED.

    A link that is longer than `limit` is left to be cut, unless its target would then be read as markup.
    """

    def mask_link(link: re.Match[str]) -> str:
        may_be_cut = len(link[0]) > limit and not _MARKUP_IN_TARGET.search(link["target"] or "")
        return link[0] if may_be_cut else _mask(link)

    masked = f"\n{markdown}"
    if "\\" in masked or "`" in masked:
        masked = _ESCAPE_OR_CODE.sub(_mask, masked)
    if "![" in masked:
        masked = _IMAGE.sub(_mask, masked)
    return (_LINK.sub(mask_link, masked) if "](" in masked else masked)[1:]


def _mask(span: re.Match[str]) -> str:
    return span[0] if span["row"] else span[0][0].ljust(len(span[0]), JOINED)
