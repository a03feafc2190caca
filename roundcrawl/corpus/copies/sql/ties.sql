-- Pairs of pages that have to be placed together. A canonical link and a stock title bear on which copy is kept.
-- Inputs: meetings, pages, drafts, $texts.
WITH firsts AS (SELECT key, min(url_id) AS other FROM meetings GROUP BY key), arriving AS MATERIALIZED (
    SELECT url_id, host, title, text_hash, md5_number_lower(canonical_url) AS named
    FROM drafts SEMI JOIN pages USING (url_id) WHERE standing = 'unplaced'
)
SELECT DISTINCT url_id, other FROM meetings JOIN firsts USING (key)
UNION ALL SELECT url_id, named FROM arriving WHERE named IN (SELECT url_id FROM arriving)
UNION ALL SELECT unnest(list(url_id)), min(url_id) FROM arriving
GROUP BY host, title HAVING count(DISTINCT text_hash) >= $texts
