-- The ids of the withdrawn seeds that no redirect may add again. Inputs: seeds, $round.
-- A round writes one row for a seed, so those that it has withdrawn itself are among them.
SELECT md5_number_lower(url) AS url_id FROM seeds
WHERE withdrawn_with = url OR (withdrawn_with IS NOT NULL AND round = $round)
