-- Each entry that the round gave the catalog, with its page's Markdown if it is a document, and its last chunks.
-- Inputs: entries, pages, earlier.
WITH documents AS (
    SELECT p.url_id, markdown, heading_anchors
    FROM pages p SEMI JOIN (FROM entries WHERE is_kept) e ON p.url_id = e.url_id AND p.round = e.page_round
)
SELECT
    url_id, e.url, e.host, e.shard, markdown, heading_anchors, chunk_characters, chunk_ids, headings, anchors, markdowns
FROM documents RIGHT JOIN entries e USING (url_id) LEFT JOIN earlier USING (url_id)
