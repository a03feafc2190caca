-- The known URLs, and the pages that would be known if links had been followed. Inputs: urls, outlinks.
FROM urls
UNION ALL BY NAME
SELECT md5_number_lower(url) AS url_id, url, host_of(url) AS host, 'page' AS purpose, 'excluded' AS state,
    'scope' AS reason, min(target_depth) AS depth, 0 AS hops, 0::UBIGINT AS linker_bits
FROM (SELECT unnest(targets) AS url, target_depth FROM outlinks WHERE kind IN ('link', 'canonical'))
ANTI JOIN urls USING (url)
GROUP BY url
