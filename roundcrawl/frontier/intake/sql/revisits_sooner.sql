-- Live pages, with each estimated interval cut to a share of itself. Inputs: urls, fixed_hosts, $share, $least_days.
SELECT * EXCLUDE (sooner_at) REPLACE (sooner_at AS next_due_at)
FROM (
    SELECT *, to_timestamp(epoch(last_fetched_at) + greatest(
        (epoch(next_due_at) - epoch(last_fetched_at)) * $share, $least_days * 86400)) AS sooner_at
    FROM urls ANTI JOIN fixed_hosts USING (host)
    WHERE purpose = 'page' AND state = 'fetched' AND reason IS NULL)
WHERE sooner_at < next_due_at
