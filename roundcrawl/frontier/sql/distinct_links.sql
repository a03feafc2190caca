-- The links that several shards found, each once, with the place that the best of them gives. Inputs: links.
SELECT *, listed_at IS NOT NULL AND purpose = 'page' AS in_sitemap
FROM (
    SELECT url_id, url, host, shard,
        unnest(arg_min(struct_pack(purpose, depth, hops, discovered_from, named_by), link_order(purpose, depth, hops))),
        bit_or(linker_bits) AS linker_bits, max(listed_at) AS listed_at, max(lastmod_at) AS lastmod_at,
        bool_or(is_reread) AS is_reread, bool_or(is_carried) AS is_carried, min(listed_by) AS listed_by
    FROM links GROUP BY url_id, url, host, shard)
