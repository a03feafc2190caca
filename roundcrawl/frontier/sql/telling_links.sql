-- The links that change their known URL. Inputs: urls, links.
SELECT l.* REPLACE (l.is_nearer AND l.purpose = u.purpose AS is_nearer),
    -- A URL that is named as a sitemap or feed is one, even if a page has linked to it first. A seed's response decides.
    -- One that was only checked becomes whatever else it is linked as.
    l.purpose > u.purpose AND ((l.listed_at IS NOT NULL AND u.depth > 0) OR u.purpose = 'check')
        AND u.content_hash IS NULL AS is_promoted,
    l.listed_by IS NOT NULL AND u.listed_by IS NULL AS becomes_listed
FROM urls u JOIN links l ON u.url_id = l.url_id
WHERE (l.is_nearer AND l.purpose = u.purpose) OR is_promoted OR l.linker_bits | u.linker_bits <> u.linker_bits
    OR becomes_listed OR l.in_sitemap > u.in_sitemap OR l.lastmod_at > coalesce(u.lastmod_at, '-infinity')
