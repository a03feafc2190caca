-- Seeds that were not known as URLs. Inputs: typed, known, hosts, $names_a_sitemap.
SELECT *,
    if(regexp_matches(url, $names_a_sitemap), 'sitemap', 'page') AS purpose,
    if(regexp_matches(url, $names_a_sitemap), url, NULL) AS listed_by,
    -- On a parked host only hinted URLs are tried, and this one may have the scheme or port that works.
    if(host IN (SELECT host FROM hosts WHERE parked_until_at IS NOT NULL), 'operator', NULL) AS hint
FROM typed ANTI JOIN known USING (url_id)
