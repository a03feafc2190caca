-- URLs with the boosts of the latest ranking. Their visits store these, so that a ranking rewrites no known URL.
-- Inputs: urls, boosts.
SELECT u.* REPLACE (coalesce(b.boost, 1) AS boost) FROM urls u LEFT JOIN boosts b USING (url_id)
