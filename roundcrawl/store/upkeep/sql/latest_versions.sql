-- For each URL that had several versions by the time $until, the latest of them. Inputs: versions, coverage, $until.
SELECT url_id, max((round, fetched_at)) AS version FROM versions
WHERE round <= (SELECT max(round) FROM coverage WHERE host IS NULL AND epoch(measured_at) <= $until)
GROUP BY url_id HAVING min((round, fetched_at)) < version
