-- Rows of urls, with what later links have told. This is part of the views. Inputs: whole_rows, updates.
SELECT u.* REPLACE (
    if(l.round > u.round, l.depth, u.depth) AS depth, if(l.round > u.round, l.hops, u.hops) AS hops,
    if(l.round > u.round, l.priority, u.priority) AS priority,
    if(l.round > u.round, l.linker_bits, u.linker_bits) AS linker_bits,
    if(l.round > u.round AND (l.depth <> u.depth OR l.hops <> u.hops), l.discovered_from, u.discovered_from)
        AS discovered_from)
FROM whole_rows u LEFT JOIN updates l ON u.url_id = l.url_id
