-- The ids of the held pages that are to be fetched now.
-- Inputs: holds, accepted (host), seeded (url), $held_before.
SELECT url_id, host
FROM holds
WHERE state IN ('doubted', 'held')
    AND (host IN (FROM accepted) OR url IN (FROM seeded) OR epoch(since_at) <= $held_before)
