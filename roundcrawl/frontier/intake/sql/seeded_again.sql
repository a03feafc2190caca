-- Known URLs that become seeds. One is fetched again only if no request for it has reached the server.
-- Inputs: known, $now, $unreachable.
SELECT * EXCLUDE (again) REPLACE (
    0 AS depth, 0 AS hops, NULL::VARCHAR AS discovered_from, if(again, 'operator', hint) AS hint,
    if(again, $now, next_due_at) AS next_due_at, if(purpose = 'check', 'page', purpose) AS purpose)
FROM (SELECT *, coalesce(reason IN $unreachable OR reason = 'trap', false) AS again FROM known)
WHERE again OR depth > 0 OR discovered_from IS NOT NULL
