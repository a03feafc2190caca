"""Where what a browser shows differs from the parsed markup: shadow roots, masked addresses and invisible signs."""

import re
from collections import defaultdict

from turbohtml import Document, Element, Node, Text

_MASKED_LINK = "/cdn-cgi/l/email-protection#"
MASKED = f"[data-cfemail], a[href*='{_MASKED_LINK}']"
_BYTES = re.compile(r"(?:[0-9a-fA-F]{2}){2,}")
# Thai, Lao, Burmese and Khmer part their words with a space of no width. Joiners belong to the spelling.
_BREAK_HINTS = re.compile("[\xad\u2060\ufeff]|(?<![\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff])\u200b")


def without_break_hints(text: str) -> str:
    """Remove soft hyphens and the like, which only say where a line may break."""
    if "\xad" in text or "\u200b" in text or "\u2060" in text or "\ufeff" in text:
        return _BREAK_HINTS.sub("", text)
    return text


def fill_slots(tree: Document) -> None:
    """Move the children of each shadow host into its slots, and hide those that have none (DOM 4.2.2)."""
    for root in tree.select("template[shadowrootmode]"):
        assigned: dict[str, list[Node]] = defaultdict(list)
        for node in root.parent.children if root.parent else ():
            if isinstance(node, Text):
                assigned[""].append(node)
            elif isinstance(node, Element) and node.tag != "template":
                assigned[node.attr("slot") or ""].append(node)
        for slot in root.select("slot"):
            if slot.closest("template") == root and (nodes := assigned.pop(slot.attr("name") or "", None)):
                slot.clear()
                slot.extend(nodes)
        for nodes in assigned.values():
            for node in nodes:
                node.wrap(Element("span", {"hidden": ""}))


def unmask_addresses(tree: Document) -> None:
    """Restore what Cloudflare took for a mail address, as its script does in the browser."""
    for element in tree.select(MASKED):
        if address := _unmask((element.attr("href") or "").partition(_MASKED_LINK)[2]):
            element.attrs["href"] = f"mailto:{address}"
        if text := _unmask(element.attr("data-cfemail") or ""):
            element.replace_with(Text(text))


def _unmask(code: str) -> str:
    """The first byte is the key to the others."""
    if not _BYTES.fullmatch(code):
        return ""
    key, *masked = bytes.fromhex(code)
    return bytes(byte ^ key for byte in masked if byte != key).decode(errors="replace")
