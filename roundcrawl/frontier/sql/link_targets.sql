-- Each URL that is linked to, once, with the rank of its best source. Inputs: outlinks, sources.
SELECT url, host_of(url) AS host, min(rank) AS rank, bit_or(linker_bit) AS linker_bits,
    max(listed_at) AS listed_at, max(lastmod) AS lastmod_at, bool_or(is_reread) AS is_reread,
    bool_or(kind IN ('link', 'image', 'redirect')) AS is_carried, min(listed_by) AS listed_by
FROM (
    SELECT unnest(targets) AS url, unnest(lastmods) AS lastmod, rank, linker_bit, s.is_reread, s.listed_by, kind,
        if(kind IN ('listed', 'sitemap', 'feed'), fetched_at, NULL) AS listed_at
    FROM outlinks JOIN sources s USING (url_id, fetched_at, kind))
GROUP BY url
