-- The links that are on the most pages, of those that lead to a failure, with or without redirects on the way.
-- Inputs: $most, $most_pages.
WITH RECURSIVE failed AS (
    SELECT url, if(status >= 400, 'HTTP ' || status, reason) AS problem FROM urls
    WHERE purpose = 'page' AND reason IN (
        'not_found', 'gone', 'http_error', 'server_error', 'redirect_loop', 'dns', 'connection', 'tls', 'timeout')
), redirects AS (
    FROM links WHERE kind = 'redirect' AND source_url NOT IN (SELECT url FROM failed)
), broken AS (
    SELECT url, url AS end_url, problem FROM failed
    UNION
    SELECT source_url, end_url, problem FROM broken JOIN redirects ON target_url = url
)
SELECT
    url, if(url = end_url, problem, problem || ' at ' || end_url), count(DISTINCT source_url) AS pages,
    min(DISTINCT source_url, $most_pages)
FROM broken JOIN links ON target_url = url
WHERE kind <> 'redirect'
GROUP BY 1, 2 ORDER BY pages DESC, url LIMIT $most
