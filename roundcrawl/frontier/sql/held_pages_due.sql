-- The ids of the held pages that are to be fetched now.
-- Inputs: holds, accepted (host), seeded (url), $holds_nothing.
SELECT url_id, host
FROM holds
WHERE state IN ('doubted', 'held')
    AND (host IN (FROM accepted) OR url IN (FROM seeded) OR $holds_nothing)
