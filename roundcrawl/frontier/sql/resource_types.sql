-- Resources, with the type of their latest body. Inputs: urls, responses.
SELECT url, host, depth, last_fetched_at IS NULL OR state = 'redirected' AS is_untried, mime_type
FROM urls LEFT JOIN (
    SELECT url_id, arg_max(mime_type, round) AS mime_type FROM responses SEMI JOIN urls USING (url_id) GROUP BY url_id
) USING (url_id)
