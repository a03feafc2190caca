"""Stretches of a page that are content as a whole: a manual's text, a thread's posts, and the gaps in any content.

Each function takes the blocks that are kept so far, and gives those that belong with them.
"""

import numpy as np

from roundcrawl.extract.blocks.choosing.measures import TAG_NUMBERS, Measures, Numbers, numbered, running
from roundcrawl.extract.blocks.cutting.hiding import QUESTION_MARKS
from roundcrawl.extract.blocks.marks import FURNITURE, PAGE_FURNITURE, PANEL, mark
from roundcrawl.extract.blocks.outline import HEADING_LEVELS, Box, Outline
from roundcrawl.extract.blocks.writing.tables import is_data_table

_CORE_SHARE = 0.9  # of the kept text
_DENSE, _DENSE_IF_WHOLE = 0.6, 0.3  # a box with this share of its text kept is content
_LEAST_AT_EDGE = 0.4
_LONG_PARAGRAPH = 400
_POST_SHARE = 0.3
_FEWEST_FACTS, _FEWEST_CELLS = 2, 4
_SHORTEST_NOTE, _LONGEST_LABEL = 30, 200

_DOCUMENT, _MANUAL, _CONTENTS = mark("<main>", "<article>"), mark("manual"), mark("toc")
_MAIN, _ARTICLE, _BESIDE = mark("<main>"), mark("<article>"), PAGE_FURNITURE | mark("<aside>")
_SECTION, _AUTHORS_OWN = mark("section", "<section>"), PANEL | mark("note", "references")
_POST, _POST_TEXT = mark("reply", "post", "comment"), mark("content", "body", "text", "prose", "reply", "post")
_OPENS_PANEL = "[data-toggle=collapse], [data-bs-toggle=collapse]"
_WHOLE = frozenset({"ul", "ol", "li", "dl", "dd", "table", "tr", "td", "blockquote", "details"})
_IS_WHOLE = np.array([tag in _WHOLE for tag in TAG_NUMBERS])
_SUBDIVISIONS = _WHOLE | {"p", "pre"}


def is_furniture(box: Box) -> bool:
    """Whether the box is marked as boilerplate, such as a menu or a sidebar, and not as the author's own."""
    return bool(box.marks & FURNITURE) and not box.marks & _AUTHORS_OWN and box.tag != "pre"


def manual_text(outline: Outline, page: Measures, kept: Numbers) -> Numbers | None:
    """Return all blocks in the content's box if the page is a manual or a wiki, and else None."""
    is_own_code = (
        page.is_code & (kept | page.under(_MAIN) & ~page.under(_BESIDE)) if page.is_code.any() else page.is_code
    )
    inside, code = page.in_boxes(np.array([page.length * kept, is_own_code]))
    core = int(np.flatnonzero((inside >= _CORE_SHARE * inside[0]) & (code == code[0]))[-1])
    box = outline.boxes[core]
    while core and not box.marks & _DOCUMENT:
        parent = outline.boxes[box.parent]
        if not (box.tag in _SUBDIVISIONS or box.marks & _SECTION or parent.marks & (_DOCUMENT | _SECTION)):
            break
        core, box = box.parent, parent
    has_permalinks = any(box.start <= at < box.end for at in outline.permalinks)
    is_named = page.under(_MANUAL) @ (page.length * kept) > inside[0] / 2
    if not (has_permalinks or is_named or page.is_code[box.start : box.end].any()):
        return None
    return unmarked_blocks(outline, page, kept, core, PAGE_FURNITURE)


def unmarked_blocks(outline: Outline, page: Measures, kept: Numbers, outer: int, furniture: int) -> Numbers:
    """The blocks in a box, except those in boilerplate that nothing is kept of."""
    within = (page.box_start[outer] <= page.at) & (page.at < page.box_end[outer])
    for number in np.flatnonzero(page.marked(furniture) & (page.in_boxes(kept) == 0)).tolist():
        box = outline.boxes[number]
        if number > outer and is_furniture(box) and not _is_in_titled_contents(outline, box):
            within[box.start : box.end] = False
    return within


def _is_in_titled_contents(outline: Outline, box: Box) -> bool:
    """A wiki's table of contents stands in the text under a heading, as a section of it."""
    if not box.inherited & _CONTENTS or box.end == box.start:
        return False
    while outline.boxes[box.parent].inherited & _CONTENTS:
        box = outline.boxes[box.parent]
    return outline.tag_of(outline.blocks[box.start]) in HEADING_LEVELS


def other_posts(page: Measures, kept: Numbers) -> Numbers:
    """Find the posts of a thread that stand in the same kind of box as the kept ones, however short they are."""
    taken, whole = page.in_boxes(np.array([page.free * kept, page.free]))
    alike = numbered(page.box_style * 31 + page.box_depth)
    count, with_text, taken, whole = (np.bincount(alike, amounts)[alike] for amounts in (None, taken > 0, taken, whole))
    is_post = page.marked(_POST_TEXT) & (count > 2) & (with_text > 1) & (taken > _POST_SHARE * whole)
    is_post &= taken > 0.5 * (page.free @ kept)
    if not is_post.any():
        return kept
    # Of the boxes around a post's text, the innermost has it without the name, the date and the buttons.
    depth = page.box_depth[is_post].max()
    is_beside = page.marked(FURNITURE) & (page.box_depth > depth)
    return page.inherited(is_post & (page.box_depth == depth)) & ~page.inherited(is_beside) & page.under(_POST)


def tables_of_facts(outline: Outline, page: Measures, kept: Numbers) -> Numbers:
    """Find rows of a name and its value right beside the content, such as a commit's author or a bug's status."""
    found, is_name = np.zeros(len(kept), bool), page.tag == TAG_NUMBERS["th"]
    if not is_name.any():
        return found
    rows = np.flatnonzero((page.box_tag == TAG_NUMBERS["tr"]) & (page.box_end > page.box_start))
    rows = rows[is_name[page.box_start[rows]] & ~is_name[page.box_end[rows] - 1]]
    inside = page.in_boxes(page.length * kept)
    for number in np.flatnonzero(np.bincount(page.box_parent[rows]) >= _FEWEST_FACTS).tolist():
        table, around = outline.boxes[number], page.box_wider[number]
        if 2 * inside[around] > inside[0] and not table.inherited & ~outline.boxes[around].inherited & _BESIDE:
            found[table.start : table.end] = True
    return found


def tables_after_text(outline: Outline, page: Measures, kept: Numbers) -> Numbers:
    """Find tables of data that go on from the content, with their headings. A small one has little to score by."""
    found = np.zeros(len(kept), bool)
    is_table = (page.box_tag == TAG_NUMBERS["table"]) & (page.box_end - page.box_start >= _FEWEST_CELLS)
    for number in np.flatnonzero(is_table & (page.box_start > 1)).tolist():
        table = outline.boxes[number]
        start, cells = table.start - int(page.is_heading[table.start - 1]), slice(table.start, table.end)
        if not (kept[start - 1] or found[start - 1]) or kept[cells].all():
            continue
        is_beside = table.inherited & ~outline.boxes[page.box[start - 1]].inherited & _BESIDE
        is_text = 2 * page.free[cells].sum() > page.length[cells].sum() and not table.inputs
        if is_text and not is_beside and is_data_table(outline, number):
            found[start : table.end] = True
    return found


def labels_of_folds(outline: Outline, page: Measures, kept: Numbers) -> Numbers:
    """Find the questions, buttons and links that open the kept panels under them."""
    found = np.zeros(len(kept), bool)
    starts = page.box_start[page.marked(PANEL) & (page.box_end > page.box_start) & (page.box_start > 0)]
    for number in (starts[kept[starts] & ~kept[starts - 1]] - 1).tolist():
        block = outline.blocks[number]
        box = outline.boxes[block.box]
        is_control = box.tag == "button" and page.box_start[box.parent] == number < page.box_end[box.parent] - 1
        is_control |= any(element.matches(_OPENS_PANEL) for _, _, _, element in block.spans)
        found[number] = len(block.text) < _LONGEST_LABEL and (is_control or block.text.endswith(QUESTION_MARKS))
    return found


def recurring_notes(page: Measures, kept: Numbers) -> Numbers:
    """Find blocks that follow content and are kept elsewhere in the same words and kind of box, such as a warning."""
    styles, may_recur = page.box_style[page.box].tolist(), (page.free > _SHORTEST_NOTE) & ~page.is_heading
    notes = {(page.texts[number], styles[number]) for number in np.flatnonzero(kept & may_recur).tolist()}
    found = np.zeros(len(kept), bool)
    for number in (np.flatnonzero(kept[:-1] & (may_recur & ~kept)[1:]) + 1).tolist():
        found[number] = (page.texts[number], styles[number]) in notes
    return found


def gaps(page: Measures, kept: Numbers, allowed: Numbers, scores: Numbers) -> Numbers:
    """Find the blocks within content that nothing marks as boilerplate, however little they look like prose."""
    size = (page.free + page.length / 5) * allowed
    taken, whole, headings = page.in_boxes(np.array([size * kept, size, page.is_heading]))
    is_whole = _IS_WHOLE[page.box_tag] & (headings == 0)  # a list or table with headings only lays the page out
    is_content = taken > whole * np.where(is_whole, _DENSE_IF_WHOLE, _DENSE)
    # A block's home is the smallest box around it that has kept text, and boxes are numbered from the outside in.
    numbers = np.arange(len(taken))
    is_barrier = page.marked(FURNITURE) & ~page.marked(_AUTHORS_OWN) & (page.box_tag != TAG_NUMBERS["pre"])
    home = page.inherited(numbers * ((taken > 0) | is_barrier))
    before = running(kept)
    is_between = (before[page.box_start[home]] < before[:-1]) & (before[:-1] < before[page.box_end[home]])
    is_likely = (is_between & (page.link_share < 0.5)) | (scores > _LEAST_AT_EDGE)
    is_long_paragraph = page.free > _LONG_PARAGRAPH
    in_article = is_long_paragraph & (page.marked(_ARTICLE) & (taken > 0))[home]
    return in_article | (is_content[home] & (is_whole[home] | page.is_code | is_likely))
