-- The body behind each live page and the extractor that parsed it, or the latest body where that could not be parsed.
-- The extractor is '' there, and for an HTML page with rich Markdown that is older than its host's template.
-- Inputs: urls, responses, catalog, templates.
WITH unparsed AS MATERIALIZED (
    SELECT
        url_id, host, arg_max(mime_type, round) AS mime_type, '' AS extractor_version, max(round) AS fetched_round, depth
    FROM responses JOIN (SELECT url_id, depth FROM urls WHERE starts_with(reason, 'parse_')) USING (url_id)
    GROUP BY ALL
)
SELECT
    url_id, host, mime_type,
    if(page_round < changed_round AND markdown_hash IS NOT NULL AND mime_type LIKE '%html%', '', extractor_version)
        AS extractor_version,
    fetched_round, depth
FROM catalog ANTI JOIN unparsed USING (url_id) LEFT JOIN (SELECT host, changed_round FROM templates) USING (host)
WHERE standing <> 'removed'
UNION ALL FROM unparsed
