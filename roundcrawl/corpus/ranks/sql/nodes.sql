-- The documents, and the pages that are next in the queue. A host's are numbered together, as most links stay within
-- it. Inputs: catalog, urls, $most_queued.
WITH documents AS (SELECT url_id, host, shard FROM catalog WHERE standing = 'kept')
SELECT *, (row_number() OVER (ORDER BY host, url_id) - 1)::INTEGER AS node
FROM (
    SELECT *, true AS is_document FROM documents
    UNION ALL (
        SELECT url_id, host, shard, false FROM urls
        WHERE state = 'queued' AND purpose = 'page' AND last_fetched_at IS NULL AND content_hash IS NULL
        ORDER BY priority DESC, url_id LIMIT $most_queued))
