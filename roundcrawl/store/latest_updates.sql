-- One row of link_updates for each URL. `arg_max` passes over nulls, so the last link that moved it is kept.
-- Inputs: all_updates.
SELECT url_id, host, arg_max(depth, round) AS depth, arg_max(hops, round) AS hops, arg_max(priority, round) AS priority,
    arg_max(linker_bits, round) AS linker_bits, arg_max(discovered_from, round) AS discovered_from,
    max(shard) AS shard, max(round) AS round
FROM all_updates GROUP BY url_id, host
