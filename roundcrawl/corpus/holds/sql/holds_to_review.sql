-- The open holds of each host that is named, has one in force, or has one on a page that has just been visited.
-- Inputs: holds, hosts (host), visited (url_id), $forgotten_at.
WITH open AS MATERIALIZED (
    FROM holds
    WHERE state <> 'ended' AND (state IN ('doubted', 'held') OR epoch(since_at) > $forgotten_at)
)
FROM open
WHERE host IN (
    FROM hosts UNION ALL SELECT host FROM open WHERE state IN ('doubted', 'held') OR url_id IN (FROM visited)
)
