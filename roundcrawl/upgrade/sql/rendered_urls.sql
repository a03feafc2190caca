-- The known URLs. Those whose live page is a render get its hash in place of their shell's, and the mark of a render.
-- Inputs: urls, pages, $mark.
SELECT u.* REPLACE (
    coalesce(r.content_hash, u.content_hash) AS content_hash,
    if(r.content_hash IS NULL, answer_hash, coalesce(answer_hash, '') || $mark) AS answer_hash)
FROM urls u LEFT JOIN (
    SELECT url_id, arg_max(coalesce(uncut_hash, content_hash), round) AS content_hash FROM pages
    GROUP BY url_id HAVING arg_max(details['rendered'] IS NOT NULL, round)
) r ON r.url_id = u.url_id AND u.content_hash IS NOT NULL
