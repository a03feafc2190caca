"""Tells a button whose words are content, such as an accordion's question, from a command such as "Copy"."""

from collections import defaultdict

from roundcrawl.extract.blocks.cutting.hiding import QUESTION_MARKS
from roundcrawl.extract.blocks.marks import mark
from roundcrawl.extract.blocks.outline import Box, Outline

_OPENS, _FOLDED = mark("controls", "panel"), mark("controlled")


def command_buttons(outline: Outline, buttons: list[int]) -> set[int]:
    """Return those of the boxes `buttons` that are no label of a tab, a section, a panel or a table's row."""
    commands, above_panels = set(), defaultdict[tuple[int, int], dict[int, str]](dict)
    for number in buttons:
        box = outline.boxes[number]
        parent = outline.boxes[box.parent]
        if box.marks & _OPENS or box.role != number:  # the latter is within a heading
            continue
        if box.start == parent.start and (_is_worded_as_label(outline, box) or _has_folded_panel(outline, box)):
            continue
        commands.add(number)
        if box.start == parent.start and _has_panel(outline, box):
            above_panels[box.style, parent.style][number] = outline.blocks[box.start].text
    # An accordion's buttons are set alike, and each says something else.
    for series in above_panels.values():
        if len(set(series.values())) > max(1, len(series) / 2):
            commands -= series.keys()
    return commands


def _is_worded_as_label(outline: Outline, button: Box) -> bool:
    """Whether it has several lines, asks a question, or names its row."""
    cell = outline.boxes[button.parent]
    row = outline.boxes[cell.parent]
    names_row = row.tag == "tr" and row.start == button.start and cell.end < row.end
    return names_row or button.end - button.start > 1 or outline.blocks[button.start].text.endswith(QUESTION_MARKS)


def _has_panel(outline: Outline, button: Box) -> bool:
    parent = outline.boxes[button.parent]
    return button.end < parent.end and not outline.boxes[outline.blocks[button.end].box].element.closest("button")


def _has_folded_panel(outline: Outline, button: Box) -> bool:
    """Whether the rest of its box is what a click on it unfolds."""
    parent = outline.boxes[button.parent]
    last = outline.boxes[outline.blocks[parent.end - 1].box]
    return bool(last.inherited & ~parent.inherited & _FOLDED)
