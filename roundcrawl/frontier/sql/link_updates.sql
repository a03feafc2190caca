-- The rows of link_updates, with what their priority depends on in place of it. Inputs: news, $has_priorities.
SELECT url_id, host, new_depth AS depth, new_hops AS hops, new_bits AS linker_bits,
    if(is_nearer, discovered_from, NULL) AS discovered_from, shard,
    if($has_priorities, host, '') AS site, bit_count(new_bits) AS linkers
FROM news
