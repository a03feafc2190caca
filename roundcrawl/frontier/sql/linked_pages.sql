-- The ids that the round wants as pages and that may be known as resources, with their depth. Inputs: links, seeds.
SELECT url_id, host, min(depth) AS depth
FROM (
    SELECT url_id, host, depth FROM links WHERE purpose = 'page' AND effect = 'row'
    UNION ALL SELECT url_id, host, 0 FROM seeds)
GROUP BY url_id, host
