-- What withdrawn sitemaps and feeds led to, now subject to the scope like any other. Inputs: urls, seeds.
-- Those that stay are parsed again at their next fetch, since they may list the same pages.
SELECT * EXCLUDE (goes, lists) REPLACE (
    if(goes, NULL, listed_by) AS listed_by, if(goes AND lists, coalesce(named_by, host), named_by) AS named_by,
    if(lists, NULL, etag) AS etag, if(lists, NULL, last_modified) AS last_modified,
    if(lists, NULL, answer_hash) AS answer_hash)
FROM (SELECT *, listed_by IN (SELECT url FROM seeds) AS goes, purpose = 'sitemap' AS lists FROM urls)
WHERE listed_by IS NOT NULL AND (goes OR lists)
