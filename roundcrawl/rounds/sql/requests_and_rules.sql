-- Each origin's robots rules, with the requests that surely went out under them. Inputs: fetches, hosts (of one round).
-- Left out are hosts whose rules changed in the round, since a request may have passed the gate under the old ones,
-- and requests for robots.txt and logins, which may go to another shard's host under rules that were not stored.
SELECT host, rules, list(url ORDER BY started_at) AS urls
FROM (SELECT host, unnest(origins, recursive := true) FROM hosts WHERE NOT robots_changed) JOIN fetches USING (host)
WHERE rules <> '' AND purpose NOT IN ('robots', 'login')
    AND starts_with(url, origin || '/') AND epoch(started_at) >= checked_at
GROUP BY host, origin, rules ORDER BY host, origin
