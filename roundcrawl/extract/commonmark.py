"""Makes parts of Markdown that came without them: from a library, from a plugin, or from a store of format 2."""

import re
from collections.abc import Iterable

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from roundcrawl.extract.parts import Part, PartKind

# Raw HTML is read as text, so that none of it is missing from a part's text.
_PARSER = MarkdownIt("commonmark", {"html": False, "maxNesting": 100}).enable(["table", "strikethrough"])
_LINE_END = re.compile(r"\r\n?|\n")
_CODE_BLOCKS = ("fence", "code_block")
_KINDS = {"heading": PartKind.HEADING, "table": PartKind.TABLE}
_BREAKS = {"softbreak": " ", "hardbreak": "\n", "image": ""}
_SEPARATORS = {"blockquote": "\n\n", "tr": "\t"} | dict.fromkeys(
    ("bullet_list", "ordered_list", "list_item", "table", "tbody"), "\n"
)


def parse_markdown(markdown: str, anchors: Iterable[str] = ()) -> list[Part]:
    """Return a part for each top-level block, with its Markdown as written. `anchors` are those of its headings."""
    lines, unused_anchors = _LINE_END.split(markdown), iter(anchors)
    nodes = SyntaxTreeNode(_PARSER.parse(markdown)).children
    # A part runs up to the next one, so that it keeps the link definitions, for which the parser gives no node.
    starts = [0, *(node.map[0] for node in nodes[1:] if node.map), len(lines)]
    parts = []
    for node, start, end in zip(nodes, starts, starts[1:], strict=False):
        while start < end and not lines[start]:
            start += 1
        blocks = [each.map for each in node.walk() if each.type in _CODE_BLOCKS and each.map]
        code_lines = tuple((first - start, last - start) for first, last in blocks)
        kind = PartKind.CODE if code_lines else _KINDS.get(node.type, PartKind.TEXT)
        level, anchor = (int(node.tag[1]), next(unused_anchors, "")) if kind is PartKind.HEADING else (0, "")
        written = "\n".join(lines[start:end]).rstrip("\n")
        parts.append(Part(_plain_text(node), written, kind, level, anchor, code_lines=code_lines))
    return parts


def _plain_text(node: SyntaxTreeNode) -> str:
    if node.type in _BREAKS:
        return _BREAKS[node.type]
    if not node.children:
        return node.content.removesuffix("\n")
    return _SEPARATORS.get(node.type, "").join(map(_plain_text, node.children))
