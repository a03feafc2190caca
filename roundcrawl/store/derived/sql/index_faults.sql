-- Inputs: stored, fresh (the entries that a scan gives), $now.
SELECT 'url_index', 'an entry that is not what `urls` says', 'url_id ' || url_id
FROM stored s FULL JOIN fresh f USING (url_id)
WHERE (s.is_page, s.depth, s.hops, s.linker_bits, s.lane, s.is_live, greatest(s.due_at, $now))
    IS DISTINCT FROM (f.is_page, f.depth, f.hops, f.linker_bits, f.lane, f.is_live, greatest(f.due_at, $now))
