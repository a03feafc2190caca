-- Each URL that leads to a node: its own, and its copies and redirects. A URL has one step at most, and a node none,
-- so no loop is reached from a node. Inputs: nodes, catalog, urls, outlinks.
SELECT * FROM (
    WITH RECURSIVE steps AS MATERIALIZED (
        SELECT url_id, md5_number_lower(coalesce(any_value(copy_of), arg_max(target, fetched_at))) AS next_id
        FROM (
            SELECT url_id, copy_of FROM catalog WHERE standing = 'copy'
            UNION ALL BY NAME
            SELECT url_id, targets[1] AS target, fetched_at FROM outlinks
            WHERE kind = 'redirect' AND url_id IN (SELECT url_id FROM urls WHERE state = 'redirected'))
        ANTI JOIN nodes USING (url_id) GROUP BY url_id
    ), reached AS (
        SELECT url_id, node FROM nodes
        UNION ALL SELECT steps.url_id, node FROM reached JOIN steps ON next_id = reached.url_id)
    FROM reached)
ORDER BY url_id
