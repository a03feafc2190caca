-- The URLs that have a next visit, and are behind no block.
-- Inputs: $host (null for all), $blocked, $wildcards (those of $blocked that are like '*.example.org').
FROM internal.urls
WHERE next_due_at IS NOT NULL AND ($host IS NULL OR host = $host) AND host NOT IN (SELECT unnest($blocked::VARCHAR[]))
    AND len([p FOR p IN $wildcards::VARCHAR[] IF internal.matches_wildcard(p, host)]) = 0
