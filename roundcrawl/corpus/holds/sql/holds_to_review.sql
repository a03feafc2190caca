-- The open holds of each host that is named, has one in force, or has one on a page that has just been visited.
-- Inputs: holds, hosts (host), visited (url_id), $is_rendered, $forgotten_at.
WITH open AS MATERIALIZED (
    FROM holds
    WHERE is_rendered = $is_rendered AND state <> 'ended'
        AND (state IN ('doubted', 'held') OR epoch(since_at) > $forgotten_at)
)
FROM open
WHERE host IN (
    FROM hosts UNION ALL SELECT host FROM open WHERE state IN ('doubted', 'held') OR url_id IN (FROM visited)
)
