-- Visited pages that may call for a render. One with no new row in pages is as it was. One that cannot be rendered
-- falls back to its own text, if it has any. Inputs: visited, pages, renders, $html.
SELECT v.*, coalesce(mime_type IN $html, true) AS is_html, coalesce(p.is_shell, true) AS is_shell,
    coalesce(r.was_rendered AND (r.state <> 'failed' OR coalesce(p.is_shell, true)), false) AS was_rendered,
    r.url_id IS NOT NULL AS is_known
FROM visited v LEFT JOIN pages p USING (url_id) LEFT JOIN renders r USING (url_id)
WHERE p.url_id IS NOT NULL OR r.url_id IS NOT NULL
