-- The pages that other settings for rendering may change, due at once, to be read anew. The hash of a render stays,
-- since it protects the document if the next one fails. Inputs: urls, pages, always (host), $now, $reasons, $mark.
SELECT * REPLACE (
    $now AS next_due_at, 0 AS attempts, NULL AS etag, NULL AS last_modified,
    if(contains(answer_hash, $mark), answer_hash, NULL) AS answer_hash)
FROM urls
WHERE purpose = 'page' AND state <> 'excluded' AND (
    reason IN $reasons OR contains(answer_hash, $mark) OR (content_hash IS NOT NULL AND url_id IN (
        SELECT url_id FROM pages GROUP BY url_id, host
        HAVING arg_max(mime_type LIKE '%html%' AND (is_shell OR host IN (FROM always)), round))))
