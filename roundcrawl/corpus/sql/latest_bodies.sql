-- The body behind each live page and the extractor that parsed it, or the latest body where that could not be parsed.
-- Inputs: urls, responses, catalog.
WITH unparsed AS MATERIALIZED (
    SELECT
        url_id, host, arg_max(mime_type, round) AS mime_type, '' AS extractor_version, max(round) AS fetched_round, depth
    FROM responses JOIN (SELECT url_id, depth FROM urls WHERE starts_with(reason, 'parse_')) USING (url_id)
    GROUP BY ALL
)
SELECT url_id, host, mime_type, extractor_version, fetched_round, depth
FROM catalog ANTI JOIN unparsed USING (url_id)
WHERE standing <> 'removed'
UNION ALL FROM unparsed
