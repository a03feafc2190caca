-- Every stored response. The one behind a live page has what an import needs to make the same document of it.
WITH renders AS (
    FROM internal.rendered
    SEMI JOIN (SELECT url_id, fetched_round, max(round) AS round FROM internal.rendered GROUP BY ALL)
    USING (url_id, fetched_round, round)
), live AS (
    SELECT c.url_id, c.fetched_round, to_json({url: c.url, depth: c.depth, signals: p.signals})::VARCHAR AS page_note
    FROM internal.catalog c JOIN internal.pages p ON p.url_id = c.url_id AND p.round = c.page_round
    WHERE c.standing <> 'removed')
SELECT r.url, r.host, r.fetched_at, r.status, r.mime_type, r.headers, r.body, r.round,
    coalesce(page_note, 'null') AS page_note, renders.body AS rendered_html
FROM internal.responses r
LEFT JOIN live ON live.url_id = r.url_id AND live.fetched_round = r.round
LEFT JOIN renders ON renders.url_id = r.url_id AND renders.fetched_round = r.round
