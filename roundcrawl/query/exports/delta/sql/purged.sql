-- One row: the hosts that have had documents and were purged after a round, and a number that stands for those purges.
-- Inputs: $after.
SELECT list(DISTINCT c.host) AS hosts, bit_xor(DISTINCT epoch_us(created_at)) AS mark
FROM (SELECT DISTINCT host FROM internal.changes) c
JOIN (FROM controls WHERE action = 'purge' AND round > $after) p
    ON regexp_replace(c.host, '^www\.', '') = regexp_replace(p.host, '^www\.', '')
        OR (starts_with(p.host, '*.') AND ends_with('.' || c.host, p.host[2:]))
