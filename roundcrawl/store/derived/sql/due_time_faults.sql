-- Inputs: stored, fresh (the rows that a scan gives), $now.
SELECT 'due_times', 'a time that is not what `urls` says', coalesce(s.host, f.host)
FROM (FROM stored WHERE due_at > $now AND lane IS NOT NULL) s FULL JOIN fresh f USING (due_id)
WHERE (s.due_at, s.lane, s.priority, s.is_live) IS DISTINCT FROM (f.due_at, f.lane, f.priority, f.is_live)
