-- The rows of due_times for a round's changes. A time that an older row gave is withdrawn, unless it still holds.
-- Inputs: coming (those of the rows written), earlier (those of their older rows), raised, $now.
FROM coming
UNION ALL BY NAME
SELECT due_id, due_at, host, shard FROM earlier ANTI JOIN coming USING (due_id)
UNION ALL BY NAME
SELECT due_id_of(url_id, due_at) AS due_id, * EXCLUDE (url_id) FROM raised WHERE due_at > $now
