"""Writes anydoc's model of a document as HTML, from which parts are made as they are for a page."""

from collections.abc import Sequence
from html import escape
from itertools import groupby
from string import ascii_lowercase, ascii_uppercase

from anydoc import Block, Inline, List, Note, Table

from roundcrawl.extract.blocks.cutting.icons import TICKED, UNTICKED

_STYLE_TAGS = {"code": "code", "strike": "s", "italic": "i", "bold": "b"}
_LETTERS = {"lower_alpha": ascii_lowercase, "upper_alpha": ascii_uppercase}


class HtmlWriter:
    """Writes the blocks of one document. A footnote is cited by its number, and stands at the end."""

    def __init__(self, notes: Sequence[Note]) -> None:
        self._notes = notes
        self._note_numbers = {note.id: number for number, note in enumerate(notes, 1)}

    def write_blocks(self, blocks: Sequence[Block] | None) -> str:
        return "".join(map(self._write_block, blocks or ()))

    def write_notes(self) -> str:
        return "<ol>" + "".join(f"<li>{self.write_blocks(note.blocks)}</li>" for note in self._notes) + "</ol>"

    def _write_block(self, block: Block) -> str:
        if block.list:
            return self._write_list(block.list)
        if block.table:
            return self._write_table(block.table)
        match block.kind:
            case "heading":
                return f"<h{block.level}>{self._write_inlines(block.content)}</h{block.level}>"
            case "block_quote":
                return f"<blockquote>{self.write_blocks(block.blocks)}</blockquote>"
            case "code_block":
                return f'<pre data-lang="{escape(block.lang or "")}">{escape(block.text or "")}</pre>'
            case "math":
                return f"<p>${escape(block.text or '')}$</p>"
        return f"<p>{self._write_inlines(block.content)}</p>"

    def _write_list(self, listed: List) -> str:
        """Markdown counts only in digits. A label such as "b)" or "2.1" stays as words, since the text may cite it."""
        labels = [item.marker_label or _letter(listed, place) for place, item in enumerate(listed.items)]
        tag = "ul" if listed.marker == "bullet" or any(labels) else "ol"
        items = []
        for label, item in zip(labels, listed.items, strict=True):
            markup = self.write_blocks(item.blocks)
            if label and listed.marker != "bullet" and item.blocks and item.blocks[0].content:
                markup = markup.replace(">", f">{escape(label)} ", 1)
            items.append(f"<li>{markup}")
        return f"<{tag} start={listed.start}>{''.join(items)}</{tag}>"

    def _write_table(self, table: Table) -> str:
        rows = []
        for number, slots in enumerate(table.grid):
            # A header keeps long cells in a table. A single row or column is a frame around text.
            tag = "th" if number == 0 and len(slots) > 1 and len(table.grid) > 1 else "td"
            cells = (self.write_blocks(slot.cell.blocks) if slot.cell else "" for slot in slots)
            rows.append("<tr>" + "".join(f"<{tag}>{cell}</{tag}>" for cell in cells))
        return f"<table{' role=none' if table.kind == 'layout' else ''}>{''.join(rows)}</table>"

    def _write_inlines(self, inlines: Sequence[Inline] | None) -> str:
        """Word processors cut text into runs anywhere, so neighbours of one style are joined."""
        written = []
        for tags, run in groupby((inline for inline in inlines or () if inline.kind != "anchor"), _style_tags):
            markup = "".join(map(self._write_inline, run))
            for tag in tags:
                markup = f"<{tag}>{markup}</{tag}>"
            written.append(markup)
        return "".join(written)

    def _write_inline(self, inline: Inline) -> str:
        match inline.kind:
            case "link" if inline.target and inline.target.kind != "anchor":
                return f'<a href="{escape(inline.target.value)}">{self._write_inlines(inline.content)}</a>'
            case "link":
                return self._write_inlines(inline.content)
            case "image":
                url = inline.source.url if inline.source else None
                return f'<img alt="{escape(inline.alt or "")}" src="{escape(url or "")}">'
            case "note_ref":
                return f"[{self._note_numbers.get(inline.note_id or '', '?')}]"
            case "line_break":
                return "<br>"
            case "math":
                return f'<math alttext="{escape(inline.text or "")}"></math>'
            case "checkbox":
                return TICKED if inline.checked else UNTICKED
        return escape(inline.text or "")


def _letter(listed: List, place: int) -> str:
    """The label of an item in a list that counts in letters, or else ""."""
    letters = _LETTERS.get(listed.marker, "")
    return f"{letters[(listed.start + place - 1) % len(letters)]}." if letters else ""


def _style_tags(inline: Inline) -> list[str]:
    return [tag for name, tag in _STYLE_TAGS.items() if getattr(inline.style, name, False)]
