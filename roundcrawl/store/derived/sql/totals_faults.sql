-- Stored totals that a scan does not give. `current` is an estimate between scans. Inputs: stored, fresh.
WITH sides AS (
    SELECT host, live, ages, current, (
        known, fetched, listed, listed_fetched, live, overdue, hot_overdue, due_hinted, due_revisits, due_discoveries,
        best_hinted, best_revisit, best_discovery, due_at, hinted_at, sitemap_at, ping_at, hot_checked_at) AS exact
    FROM (FROM stored UNION ALL BY NAME FROM fresh))
SELECT 'host_totals', 'totals that are not those of `urls`', host FROM sides GROUP BY host
HAVING count(*) <> 2 OR min(exact) IS DISTINCT FROM max(exact)
    OR max(ages) - min(ages) > 60 * max(live) OR max(current) - min(current) > 0.03 * max(live)
