-- The URLs that should have been fetched by $soon. Inputs: urls, hosts, blocked, $now, $soon.
SELECT url_id FROM urls LEFT JOIN hosts USING (host) ANTI JOIN blocked USING (host)
WHERE next_due_at IS NOT NULL AND (state = 'queued' OR epoch(next_due_at) <= $now)
    AND epoch(greatest(next_due_at, ready_at, parked_until_at)) <= $soon
