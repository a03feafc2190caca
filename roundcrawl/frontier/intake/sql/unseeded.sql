-- The URLs that stood as withdrawn seeds, now subject to the scope like any other. Inputs: urls, seeds.
-- A sitemap that was given as a seed, and its parts, are read for as long as their host is in scope.
SELECT * REPLACE (
    if(purpose = 'page', 1, depth) AS depth, if(purpose = 'sitemap', coalesce(named_by, host), named_by) AS named_by)
FROM urls
WHERE depth = 0 AND (url IN (SELECT url FROM seeds) OR (purpose = 'sitemap' AND coalesce(named_by, listed_by) IS NULL))
