-- By host, the URLs that are due and did not fit in the batch. Beyond the longest queues, hosts count as one, named ''.
-- Inputs: urls, frontier, $now, $most_hosts.
WITH waiting AS (
    SELECT host, count(*) AS urls, row_number() OVER (ORDER BY count(*) DESC) AS rank
    FROM urls ANTI JOIN frontier USING (url_id) WHERE next_due_at <= to_timestamp($now) GROUP BY host
)
SELECT if(rank <= $most_hosts, host, ''), sum(urls)::BIGINT FROM waiting GROUP BY 1
