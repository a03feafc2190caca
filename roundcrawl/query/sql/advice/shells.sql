-- For each host, the pages that have no document because they are shells, and an example with its cause.
SELECT host, count(*) AS pages, arg_max(url || coalesce(' (' || detail || ')', ''), len(coalesce(detail, ''))) AS example
FROM internal.urls
WHERE reason IN ('shell', 'render_failed') AND content_hash IS NULL
GROUP BY host ORDER BY pages DESC, host
