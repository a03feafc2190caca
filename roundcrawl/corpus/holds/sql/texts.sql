-- The text of some pages. Where their host has a template, they come with what it takes to cut that out.
-- Inputs: pages, templates, $most_characters.
SELECT
    url_id, title, word_count, mime_type, version, entries,
    if(version > 0 AND takes_template, layout, NULL) AS layout,
    if(version > 0, text, left(text, $most_characters)) AS text,
    if(version > 0, markdown, NULL) AS markdown, heading_anchors, part_details
FROM pages LEFT JOIN (SELECT host, version, entries FROM templates) USING (host)
