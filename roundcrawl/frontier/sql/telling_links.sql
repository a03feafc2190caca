-- The links that change their known URL. Inputs: urls, links.
SELECT l.* REPLACE (l.is_nearer AND l.purpose = u.purpose AS is_nearer),
    -- A URL that robots.txt or an index names as a sitemap is one, even if a page has linked to it first.
    -- One that was only checked becomes whatever else it is linked as.
    l.purpose > u.purpose AND (l.listed_at IS NOT NULL OR u.purpose = 'check') AND u.content_hash IS NULL AS is_promoted
FROM urls u JOIN links l ON u.url_id = l.url_id
WHERE (l.is_nearer AND l.purpose = u.purpose) OR is_promoted OR l.linker_bits | u.linker_bits <> u.linker_bits
    OR l.in_sitemap > u.in_sitemap OR l.lastmod_at > coalesce(u.lastmod_at, '-infinity')
