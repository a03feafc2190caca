-- Each URL that is linked to, once, with the rank of its best source. The links of an imported page are not
-- checked, as its hosts may have no seed. Inputs: outlinks, sources, urls (of the sources, if links are checked).
SELECT url, host_of(url) AS host, min(rank) AS rank, bit_or(linker_bit) AS linker_bits,
    max(listed_at) AS listed_at, max(lastmod) AS lastmod_at, bool_or(is_reread) AS is_reread,
    bool_or(kind IN ('link', 'image', 'redirect') AND NOT is_imported) AS is_carried, min(listed_by) AS listed_by
FROM (
    SELECT unnest(targets) AS url, unnest(lastmods) AS lastmod, rank, linker_bit, s.is_reread, s.listed_by, kind,
        url_id IN (SELECT url_id FROM urls WHERE is_imported) AS is_imported,
        if(kind IN ('listed', 'sitemap', 'feed'), fetched_at, NULL) AS listed_at
    FROM outlinks JOIN sources s USING (url_id, fetched_at, kind))
GROUP BY url
