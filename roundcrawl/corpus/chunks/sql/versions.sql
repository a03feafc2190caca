-- Each of the round's documents with its parts and its last chunks, and the last chunks of each that has gone.
-- Inputs: entries, pages, earlier.
WITH documents AS (
    SELECT url_id, url, host, text, markdown, heading_anchors, layout, part_details, comments, comment_parts
    FROM pages p SEMI JOIN (FROM entries WHERE is_kept) e ON p.url_id = e.url_id AND p.round = e.page_round
)
SELECT documents.*, chunk_characters, chunk_ids, headings, anchors, markdowns, earlier.pages, are_comments
FROM documents LEFT JOIN earlier USING (url_id)
UNION ALL BY NAME
SELECT url_id, url, host, chunk_characters, chunk_ids, headings, anchors, markdowns, pages, are_comments
FROM earlier SEMI JOIN (FROM entries WHERE NOT is_kept) USING (url_id)
