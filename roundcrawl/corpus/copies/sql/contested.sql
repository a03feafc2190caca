-- The pages of each cluster that shares a page with another part, or with the clusters that were placed again.
-- Inputs: reached and again (both rows of clusters), dropped (the last result).
WITH shared AS (
    SELECT url_id FROM (FROM reached UNION ALL FROM again) GROUP BY url_id HAVING count(*) > 1 AND bool_or(is_read)
)
SELECT DISTINCT url_id FROM reached
WHERE is_read AND cluster IN (SELECT cluster FROM reached WHERE url_id IN (FROM shared UNION FROM dropped))
