-- For each shard: by host, the URLs that are due and did not fit in the batch. Beyond the longest queues, hosts count as
-- one, named ''. Inputs: due, frontier, $most_hosts.
WITH waiting AS (
    SELECT shard, host, sum(urls) AS urls, row_number() OVER (PARTITION BY shard ORDER BY sum(urls) DESC) AS rank
    FROM (SELECT shard, host, urls FROM due UNION ALL SELECT shard, host, -1 FROM frontier)
    GROUP BY shard, host HAVING sum(urls) > 0)
SELECT shard, if(rank <= $most_hosts, host, ''), sum(urls)::BIGINT FROM waiting GROUP BY ALL
