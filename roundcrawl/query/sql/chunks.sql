WITH latest AS (
    SELECT
        url, host, unnest(chunk_ids) AS chunk_id, unnest(range(len(chunk_ids)))::INTEGER AS position,
        unnest(headings) AS headings, unnest(anchors) AS anchor, unnest(markdowns) AS markdown,
        unnest(pages) AS page, unnest(are_comments) AS is_comment
    FROM internal.chunks
    SEMI JOIN (SELECT url_id, max(round) AS round FROM internal.chunks GROUP BY url_id) USING (url_id, round)
)
SELECT
    chunk_id, md5(url) AS doc_id, url, host, position, headings,
    coalesce(split_part(url, '#', 1) || '#' || coalesce('page=' || page, nullif(anchor, '')), url) AS link,
    markdown, page, coalesce(is_comment, false) AS is_comment
FROM latest
