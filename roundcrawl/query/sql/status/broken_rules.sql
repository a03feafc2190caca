-- The rules that have stopped matching on a host. Of its pages on which a rule has ever matched, the $recent that
-- were checked last are looked at, and most of them have to have lost the match.
-- Inputs: $recent.
WITH matches AS (
    SELECT url_id, round, unnest(map_keys(rule_matches)) AS rule, unnest(map_values(rule_matches)) AS found
    FROM internal.pages
), used_to_match AS (
    SELECT url_id, rule, min(round) AS first_round FROM matches WHERE found > 0 GROUP BY ALL
), recent AS (
    SELECT c.host, m.rule, c.url, found = 0 AS is_lost
    FROM matches m
    JOIN used_to_match e ON e.url_id = m.url_id AND e.rule = m.rule AND first_round <= m.round
    JOIN internal.catalog c ON c.url_id = m.url_id AND c.page_round = m.round AND standing <> 'removed'
    JOIN internal.urls u ON u.url_id = c.url_id
    QUALIFY row_number() OVER (PARTITION BY c.host, m.rule ORDER BY last_checked_at DESC, c.url) <= $recent
)
SELECT host, rule, count(*) FILTER (is_lost) AS lost, count(*) AS pages, min(url) FILTER (is_lost) AS example
FROM recent GROUP BY host, rule HAVING 2 * lost > pages ORDER BY host, rule
