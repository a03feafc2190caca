-- The ids of the batch. Among revisits, the chance that the page has changed counts beside its importance.
-- Inputs: due, shares, $now, $most.
WITH scored AS MATERIALIZED (
    SELECT url_id, shares.*,
        priority * boost
            * coalesce(1 - exp(-change_rate_per_day * greatest($now - epoch(last_checked_at), 0) / 86400), 1) AS score
    FROM due JOIN shares USING (host, lane))
SELECT url_id, is_whole FROM scored WHERE takes_all
UNION ALL
SELECT unnest(max_by(url_id, score, $most)[:takes]), false FROM scored WHERE NOT takes_all GROUP BY host, lane, takes
