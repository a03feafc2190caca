-- The stale pages of some rounds, but for those that the batch has just replaced or removed.
-- Inputs: stale, fetched (the batch's pages), visited (its URLs), $rounds.
FROM stale
WHERE fetched_round IN $rounds
    AND url_id NOT IN (SELECT url_id FROM fetched UNION ALL SELECT url_id FROM visited WHERE content_hash IS NULL)
