-- What holds each host back. Times are seconds since the epoch. Inputs: hosts, controls.
SELECT host, crawl_delay_seconds, latency_seconds, epoch(parked_until_at) AS parked_until, blocked_until,
    greatest(epoch(ready_at), if(last_request_at IS NULL, NULL, least(epoch(last_request_at) + seconds, ends))) AS ready
FROM hosts FULL JOIN controls USING (host)
