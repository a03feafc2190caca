-- The hosts of seeds that have been tried and have next to no pages, with the number of those.
-- Inputs: $most_pages, $most_hosts.
SELECT host, count(content_hash) FROM internal.urls SEMI JOIN internal.seeds USING (host)
WHERE purpose = 'page'
GROUP BY host
HAVING count(content_hash) <= $most_pages AND bool_or(last_fetched_at IS NOT NULL OR reason IS NOT NULL)
ORDER BY count(content_hash), host
LIMIT $most_hosts
