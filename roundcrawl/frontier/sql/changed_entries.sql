-- The rows of url_index for the URLs that a round has written or updated.
-- Inputs: edited (the entries of those written), news, $shards.
FROM (
    SELECT *, url_id IN (SELECT url_id FROM news WHERE effect = 'new') AS is_new FROM edited
    UNION ALL BY NAME
    SELECT url_id, true AS is_page, new_depth AS depth, new_hops AS hops, new_bits AS linker_bits, lane, is_live,
        due_at, false AS is_new, shard
    FROM news ANTI JOIN edited USING (url_id) WHERE effect = 'update')
WHERE shard IN $shards
