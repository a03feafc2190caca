-- What the round's renders asked for, and where resources redirect to. Inputs: renders, outlinks.
SELECT url, 'resource' AS purpose, min(depth) AS depth, min(hops) AS hops, min(source) AS discovered_from,
    max(queued_at) AS queued_at
FROM (
    SELECT unnest(needs) AS url, depth + 1 AS depth, 0 AS hops, url AS source, queued_at FROM renders
    UNION ALL
    SELECT unnest(targets), target_depth, target_hops, url, NULL FROM outlinks WHERE target_purpose = 'resource')
GROUP BY url
