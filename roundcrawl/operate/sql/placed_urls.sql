-- What admission asks about each page, as it will stand once the inbox's seeds are added and withdrawn.
-- Inputs: urls, typed, withdrawn.
SELECT url_id, url, host, purpose,
    CASE
        WHEN url IN (SELECT url FROM typed) THEN 0
        WHEN url IN (SELECT url FROM withdrawn) THEN greatest(depth, 1)
        ELSE depth
    END AS depth,
    if(url IN (SELECT url FROM typed), 0, hops) AS hops, named_by, linker_bits, is_imported,
    if(listed_by IN (SELECT url FROM withdrawn), NULL, listed_by) AS listed_by
FROM urls WHERE purpose = 'page'
