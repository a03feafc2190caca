-- The rows of the table discoveries. Inputs: targets, sources, owners, $round.
SELECT md5_number_lower(url) AS url_id, url, host, purpose, depth, hops, discovered_from, named_by, t.listed_by,
    linker_bits & ~domain_bit AS linker_bits, listed_at, lastmod_at, t.is_reread, is_carried, owner AS shard,
    $round AS round
FROM targets t JOIN owners USING (host) JOIN sources USING (rank)
ORDER BY shard
