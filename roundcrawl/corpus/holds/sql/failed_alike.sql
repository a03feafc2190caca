-- The URLs that wait after the same failure that another of their host has just got over, unless theirs is much older.
-- Inputs: urls, recovered (host, reason, attempts).
SELECT u.*
FROM urls u SEMI JOIN recovered r ON u.host = r.host AND u.reason = r.reason AND u.attempts <= r.attempts + 2
WHERE (u.state = 'failed' OR u.content_hash IS NOT NULL) AND u.purpose = 'page'
