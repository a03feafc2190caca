-- The documents of an older release that may be empty shells. Their next visit reads them anew, and the `answer_hash`
-- tells it that no real page is at stake. Inputs: urls, pages.
SELECT * REPLACE ('shell' AS answer_hash, NULL AS etag, NULL AS last_modified)
FROM urls
WHERE content_hash IS NOT NULL AND url_id IN (
    SELECT url_id FROM pages GROUP BY url_id
    HAVING arg_max(is_shell AND (details['rendered'] IS NULL OR word_count <= 3), round))
