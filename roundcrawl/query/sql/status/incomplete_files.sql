-- The files that were not read in full, grouped by their note apart from its numbers.
-- Inputs: $host (null for all), $most.
WITH notes AS (
    SELECT url, host, details['incomplete'] AS note
    FROM (FROM internal.pages WHERE mime_type <> 'text/html' AND details['incomplete'] IS NOT NULL) p
    SEMI JOIN (FROM internal.catalog WHERE standing = 'kept' AND mime_type <> 'text/html') c
        ON p.url_id = c.url_id AND p.round = c.page_round
    UNION ALL SELECT url, host, detail FROM internal.urls WHERE reason = 'locked'
)
SELECT count(*) AS files, min(url) AS url, arg_min(note, url) AS note
FROM notes WHERE $host IS NULL OR host = $host
GROUP BY regexp_replace(note, '\d[\d,]*', '', 'g') ORDER BY 1 DESC, 2 LIMIT $most
