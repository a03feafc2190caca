-- The ids that the round wants as pages, with their depth. Inputs: links, seeds.
SELECT url_id, min(depth) AS depth
FROM (SELECT url_id, depth FROM links WHERE purpose = 'page' UNION ALL SELECT md5_number_lower(url), 0 FROM seeds)
GROUP BY url_id
