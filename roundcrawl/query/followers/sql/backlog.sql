-- One row: whether any document may have changed after a round, the hosts that had documents and were purged since,
-- and a number that stands for those purges. A follower that was cleared may still hold hosts that the store has lost,
-- so every purge counts for it. Inputs: $after, $was_cleared.
WITH purges AS (
    SELECT host AS target, epoch_us(created_at) AS id FROM controls WHERE action = 'purge' AND round > $after
)
SELECT
    EXISTS (FROM internal.catalog WHERE round > $after) AS has_changes,
    list(DISTINCT host) AS purged_hosts,
    coalesce(bit_xor(DISTINCT id), (SELECT max(id) FROM purges WHERE $was_cleared)) AS purge_id
FROM (SELECT DISTINCT host FROM internal.changes) JOIN purges
    ON regexp_replace(host, '^www\.', '') = regexp_replace(target, '^www\.', '')
        OR internal.matches_wildcard(target, host)
