-- Renders that expect nothing more, or that have waited since before $since. Inputs: waiting, needs, expected, $most.
FROM waiting
WHERE url_id NOT IN (SELECT needed_by FROM needs SEMI JOIN expected USING (url_id)) OR epoch(asked_at) < $since
ORDER BY queued_at, url LIMIT $most
