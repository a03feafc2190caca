-- Known URLs, with what their new links tell. Inputs: urls, links, hosts, $now, $trusted.
SELECT * EXCLUDE (is_hinted, is_promoted, passes_on) REPLACE (
    if(passes_on, NULL, etag) AS etag, if(passes_on, NULL, last_modified) AS last_modified,
    if(passes_on, NULL, answer_hash) AS answer_hash,
    if(is_hinted, coalesce(nullif(hint, 'hot'), 'sitemap'), hint) AS hint,
    if(is_hinted OR is_promoted OR passes_on, least(next_due_at, $now), next_due_at) AS next_due_at)
FROM (
    SELECT u.* REPLACE (
            l.url AS url, l.host AS host, -- the costliest columns to read from the store
            if(moves, l.purpose, u.purpose) AS purpose, if(moves, l.depth, u.depth) AS depth,
            if(moves, l.hops, u.hops) AS hops, if(moves, l.named_by, u.named_by) AS named_by,
            if(moves, l.discovered_from, u.discovered_from) AS discovered_from,
            l.linker_bits | u.linker_bits AS linker_bits, u.in_sitemap OR l.in_sitemap AS in_sitemap,
            greatest(l.lastmod_at, u.lastmod_at) AS lastmod_at, coalesce(u.listed_by, l.listed_by) AS listed_by),
        is_promoted,
        -- It is read again, so that what it leads to is listed too.
        becomes_listed AND (u.purpose = 'sitemap' OR u.state = 'redirected') AS passes_on,
        l.lastmod_at > coalesce(u.lastmod_at, u.last_fetched_at) AND u.last_fetched_at < l.listed_at
            AND u.state <> 'excluded'
            AND l.host NOT IN (SELECT host FROM hosts WHERE lastmod_trust < $trusted) AS is_hinted
    FROM urls u JOIN (SELECT *, is_nearer OR is_promoted AS moves FROM links) l USING (url_id))
