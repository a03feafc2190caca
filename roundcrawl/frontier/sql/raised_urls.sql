-- The URLs that a round has only updated. Inputs: updates, entries (its rows of url_index), written.
SELECT url_id, host, u.shard, priority, lane, is_live, due_at
FROM updates u JOIN entries USING (url_id) ANTI JOIN written USING (url_id)
