-- The pages that have links, ranked, so that each link carries a number and no strings but its own.
-- Inputs: outlinks, owners.
SELECT url_id, fetched_at, kind, url AS discovered_from, target_purpose AS purpose, target_depth AS depth,
    target_hops AS hops, named_by, listed_by, is_reread, if(kind = 'link', domain_bit, 0::UBIGINT) AS linker_bit,
    row_number() OVER (ORDER BY link_order(target_purpose, target_depth, target_hops), fetched_at) AS rank
FROM outlinks JOIN owners USING (host)
