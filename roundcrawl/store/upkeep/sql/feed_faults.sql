-- Where the feed does not add up to the documents. Inputs: catalog, changes.
SELECT 'changes', 'an event held twice', any_value(url) FROM changes GROUP BY url_id, round HAVING count(*) > 1
UNION ALL
SELECT 'changes', 'a last event that is not what the catalog says', coalesce(c.url, e.url)
FROM (FROM catalog WHERE standing = 'kept') c
FULL JOIN (
    SELECT url_id, any_value(url) AS url, arg_max_null(content_hash, round) AS content_hash
    FROM changes GROUP BY url_id HAVING arg_max(op, round) = 'upsert') e USING (url_id)
WHERE c.content_hash IS DISTINCT FROM e.content_hash
