-- As batch_pages, for the other live pages that have no render. Inputs: catalog, pages, renders, visited, $html.
SELECT url_id, url, host, depth, epoch(fetched_at), true, is_shell, false, false
FROM pages
SEMI JOIN (SELECT url_id, page_round AS round FROM catalog WHERE standing <> 'removed') USING (url_id, round)
ANTI JOIN renders USING (url_id) ANTI JOIN visited USING (url_id)
WHERE mime_type IN $html
