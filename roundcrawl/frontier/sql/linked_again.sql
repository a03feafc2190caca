-- Known URLs, with what their new links tell. Inputs: urls, links, hosts, $now, $trusted.
SELECT * EXCLUDE (is_hinted, is_promoted) REPLACE (
    if(is_hinted, coalesce(nullif(hint, 'hot'), 'sitemap'), hint) AS hint,
    if(is_hinted OR is_promoted, least(next_due_at, $now), next_due_at) AS next_due_at)
FROM (
    SELECT u.* REPLACE (
            l.url AS url, l.host AS host, -- the costliest columns to read from the store
            if(moves, l.purpose, u.purpose) AS purpose, if(moves, l.depth, u.depth) AS depth,
            if(moves, l.hops, u.hops) AS hops, if(moves, l.named_by, u.named_by) AS named_by,
            if(moves, l.discovered_from, u.discovered_from) AS discovered_from,
            l.linker_bits | u.linker_bits AS linker_bits, u.in_sitemap OR l.in_sitemap AS in_sitemap,
            greatest(l.lastmod_at, u.lastmod_at) AS lastmod_at),
        is_promoted,
        l.lastmod_at > coalesce(u.lastmod_at, u.last_fetched_at) AND u.last_fetched_at < l.listed_at
            AND u.state <> 'excluded'
            AND l.host NOT IN (SELECT host FROM hosts WHERE lastmod_trust < $trusted) AS is_hinted
    FROM urls u JOIN (SELECT *, is_nearer OR is_promoted AS moves FROM links) l USING (url_id))
