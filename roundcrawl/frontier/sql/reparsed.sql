-- URLs whose stored body has been parsed again, with another result. Inputs: urls, pages.
SELECT u.* EXCLUDE (is_mended) REPLACE (
    served_hash AS content_hash, if(is_mended, 'fetched', state) AS state, if(is_mended, NULL, reason) AS reason,
    if(is_mended, NULL, detail) AS detail, greatest(last_checked_at, fetched_at) AS last_checked_at)
FROM (SELECT *, starts_with(reason, 'parse_') AS is_mended FROM urls) u
JOIN (SELECT *, coalesce(uncut_hash, content_hash) AS served_hash FROM pages) USING (url_id)
WHERE is_mended OR u.content_hash IS DISTINCT FROM served_hash
