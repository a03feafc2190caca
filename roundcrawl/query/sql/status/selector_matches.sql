-- For each host and each selector of `keep` and `drop`: the live pages that it was tried on, and its matches there.
WITH matches AS (
    SELECT p.host, unnest(map_keys(rule_matches)) AS rule, unnest(map_values(rule_matches)) AS found
    FROM internal.pages p
    JOIN internal.catalog c ON c.url_id = p.url_id AND c.page_round = p.round AND standing <> 'removed'
)
SELECT host, rule, count(*) AS pages, sum(found) AS found
FROM matches
WHERE starts_with(rule, 'keep ') OR starts_with(rule, 'drop ')
GROUP BY ALL
