-- The ids of the links that may tell something, each with its effect. It is `new`, or an `update` of the URL's place
-- and linkers, or else the whole `row` is needed: for what a sitemap says, or where admission may decide otherwise.
-- Inputs: links, entries, $limits_depth, $most_hops, $unreached.
SELECT l.url_id, l.depth < u.depth OR (l.depth = u.depth AND l.hops < u.hops) AS is_nearer,
    NOT u.is_page OR l.purpose <> 'page' OR l.listed_at IS NOT NULL OR l.lastmod_at IS NOT NULL
        OR l.listed_by IS NOT NULL AS is_special,
    CASE
        WHEN u.url_id IS NULL THEN 'new'
        WHEN is_special OR is_edited THEN 'row'
        WHEN is_nearer AND (
            l.depth = 0 OR u.depth >= $unreached OR greatest(l.hops, u.hops) > $most_hops
            OR ($limits_depth AND lane IS DISTINCT FROM 2))
            THEN 'row'
        ELSE 'update'
    END AS effect,
    if(is_nearer, l.depth, u.depth) AS new_depth, if(is_nearer, l.hops, u.hops) AS new_hops,
    l.linker_bits | u.linker_bits AS new_bits, lane, is_live, due_at
FROM entries u RIGHT JOIN links l ON u.url_id = l.url_id
WHERE u.url_id IS NULL OR is_special OR is_nearer OR new_bits <> u.linker_bits
