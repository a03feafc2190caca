-- The rows of the table `ranks`. Inputs: nodes, scores.
WITH scored AS (FROM nodes JOIN scores USING (node))
SELECT url_id, host, score / mean AS rank, inlinks,
    1 + ln(1 + rank) AS boost, shard
FROM scored, (SELECT avg(score) AS mean FROM scored WHERE is_document)
