-- Known URLs that become seeds. One is fetched again only if no request for it has reached the server, or if it may
-- list pages, which now come into scope.
-- Inputs: known, $now, $unreachable.
SELECT * EXCLUDE (again, lists) REPLACE (
    if(lists, url, listed_by) AS listed_by, if(lists, NULL, named_by) AS named_by, if(lists, NULL, etag) AS etag,
    if(lists, NULL, last_modified) AS last_modified, if(lists, NULL, answer_hash) AS answer_hash,
    0 AS depth, 0 AS hops, NULL::VARCHAR AS discovered_from, if(again, 'operator', hint) AS hint,
    if(again, $now, next_due_at) AS next_due_at, if(purpose = 'check', 'page', purpose) AS purpose)
FROM (
    SELECT *, purpose = 'sitemap' AND listed_by IS DISTINCT FROM url AS lists,
        coalesce(lists OR reason IN $unreachable OR reason = 'trap' OR (reason = 'unwanted_type' AND depth > 0), false)
            AS again
    FROM known)
WHERE again OR depth > 0 OR discovered_from IS NOT NULL
