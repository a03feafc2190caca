"""The last resort for a page that no extractor can take: all its text, in a time and memory that follow its size."""

import io

from turbohtml import Document, Element, Text

from roundcrawl.extract.blocks.outline import BOX_TAGS

WHOLE_PAGE = "whole_page"  # its name in `details`
_SEPARATORS = {**dict.fromkeys([*BOX_TAGS, "br"], "\n"), "td": "\t", "th": "\t"}
_UNSHOWN = frozenset({"script", "style", "noscript", "title"})


def read_lines(tree: Document) -> str:
    """A line for each paragraph, item, line of code and table row, with tabs between the cells."""
    out = io.StringIO()

    def read(parent: Element, is_code: bool) -> None:
        is_first_cell = True
        for node in parent.children:
            if type(node) is Text:
                out.write(node.data if is_code else node.data.replace("\n", " ").replace("\t", " "))
            elif type(node) is Element and node.tag not in _UNSHOWN:
                separator = _SEPARATORS.get(node.tag, "")
                out.write("" if separator == "\t" and is_first_cell else separator)
                is_first_cell = False
                read(node, is_code or node.tag == "pre")
                out.write(separator.strip("\t"))

    if body := tree.select_one("body"):
        read(body, False)
    return "\n".join(filter(None, map(str.rstrip, out.getvalue().split("\n"))))
