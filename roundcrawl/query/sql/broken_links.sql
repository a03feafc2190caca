WITH RECURSIVE unreachable AS (
    SELECT o.origin, o.problem FROM (SELECT unnest(origins) AS o FROM internal.hosts) WHERE o.problem IS NOT NULL
), silent AS (
    SELECT host FROM fetches WHERE purpose = 'robots'
    GROUP BY host HAVING count(status) = 0 AND bool_or(error = 'timeout')
), answers AS MATERIALIZED (
    -- The last that was heard of each URL. One that waits for its first try shares the fate of its origin.
    SELECT url, if(result = 'robots_unavailable' AND host IN (FROM silent), 'timeout', result) AS result, status, target
    FROM (
        SELECT url, host, if(is_checked, check_status, status) AS status,
            if(is_checked, check_target, detail) AS target,
            coalesce(if(is_checked, check_result, reason), if(is_awaited, problem, NULL)) AS result
        FROM (
            SELECT *, reason IN ('scope', 'check_only') AS is_checked,
                last_fetched_at IS NULL AND next_due_at IS NOT NULL AS is_awaited
            FROM internal.urls) u
        LEFT JOIN unreachable ON origin = regexp_extract(url, '^[^/]*//[^/]*'))
    ANTI JOIN held USING (url)
    WHERE result NOT IN ('ok', 'robots')
), redirects AS MATERIALIZED (
    FROM answers WHERE result IN ('redirect', 'cookie_redirect', 'redirect_loop') AND target IS NOT NULL
), steps AS (
    -- A browser gives up after 20 redirects. A loop that sets a cookie may end for one that keeps it.
    SELECT url, target AS final_url, 1 AS hops, result = 'cookie_redirect' AS sets_cookie FROM redirects
    UNION ALL
    SELECT s.url, r.target, hops + 1, sets_cookie OR r.result = 'cookie_redirect'
    FROM steps s JOIN redirects r ON r.url = final_url WHERE hops <= 20
), ends AS MATERIALIZED (
    SELECT url, if(max(hops) > 20, NULL, arg_max(final_url, hops)) AS final_url, bool_or(sets_cookie) AS sets_cookie
    FROM steps GROUP BY url
), failures AS MATERIALIZED (
    SELECT url, result AS problem, result IN ('dns', 'connection', 'tls', 'timeout') AS is_dead,
        if(is_dead, NULL, status) AS status, if(result = 'redirect_loop', NULL, url) AS final_url
    FROM answers
    WHERE is_dead OR result IN ('not_found', 'gone', 'error_page', 'bad_response', 'too_many_hops')
        OR (result = 'redirect_loop' AND target IS NULL)
        OR (result IN ('server_error', 'http_error') AND (status BETWEEN 500 AND 599 OR status IN (400, 414)))
), broken AS (
    SELECT url AS target_url, problem, status, final_url FROM failures
    UNION ALL SELECT e.url, problem, status, f.final_url FROM ends e JOIN failures f ON f.url = e.final_url
    UNION ALL SELECT url, 'redirect_loop', NULL, NULL FROM ends WHERE final_url IS NULL AND NOT sets_cookie
), live AS MATERIALIZED (
    SELECT url_id, url, page_round AS round FROM internal.catalog WHERE standing <> 'removed'
), carried AS NOT MATERIALIZED (
    SELECT url AS source_url, unnest(targets) AS target_url, kind, unnest(texts) AS anchor_text
    FROM internal.outlinks o
    SEMI JOIN (
        SELECT url_id, max((round, fetched_at)) AS version FROM internal.outlinks SEMI JOIN live USING (url_id)
        GROUP BY url_id
    ) latest ON o.url_id = latest.url_id AND (o.round, o.fetched_at) = latest.version
), known_ids AS NOT MATERIALIZED (
    SELECT url, anchor_ids FROM internal.pages SEMI JOIN live USING (url_id, round) WHERE anchor_ids IS NOT NULL
), anchors AS (
    SELECT a.*, if(e.url IS NULL, page, final_url) AS final_url, substr(target_url, length(page) + 2) AS id
    FROM (SELECT *, split_part(target_url, '#', 1) AS page FROM carried WHERE kind = 'anchor') a
    LEFT JOIN ends e ON e.url = page
)
SELECT source_url, target_url, if(kind = 'image', kind, 'link') AS kind, problem, status, anchor_text, final_url
FROM carried JOIN broken USING (target_url) WHERE kind IN ('link', 'nofollow', 'image')
UNION ALL
SELECT source_url, target_url, kind, 'missing_anchor', NULL, anchor_text, final_url
FROM anchors
ANTI JOIN (SELECT url AS final_url, unnest(anchor_ids) AS id FROM known_ids) USING (final_url, id)
SEMI JOIN (SELECT url AS final_url FROM known_ids) USING (final_url)
