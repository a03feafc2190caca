-- The seeds that a redirect added, each with the URL that redirected. In format 1 only `urls` knew that.
-- Inputs: seeds, urls, typed.
SELECT s.url, coalesce(s.added_by, u.discovered_from) AS added_by
FROM seeds s LEFT JOIN (SELECT url, discovered_from FROM urls WHERE depth = 0) u USING (url)
WHERE coalesce(s.added_by, u.discovered_from) IS NOT NULL AND s.url NOT IN (FROM typed)
