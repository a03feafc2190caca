-- What lies just beyond the pages of some hosts, and what stopped there: a reason, or `nofollow`.
-- The `detail` of a link is its anchor texts, one on each line.
-- Inputs: $hosts.
WITH own AS MATERIALIZED (
    SELECT url_id, url, host, reason, detail, status, depth FROM internal.urls WHERE host IN $hosts AND purpose = 'page'
), linked AS MATERIALIZED (
    SELECT DISTINCT host, kind, unnest(targets) AS url, unnest(texts) AS text
    FROM internal.outlinks WHERE host IN $hosts LIMIT 100000
)
SELECT host, reason AS cause, url, detail, status FROM own WHERE reason IS NOT NULL AND reason <> 'scope'
UNION ALL
SELECT host, 'nofollow', url, string_agg(text, chr(10)), NULL FROM linked ANTI JOIN own USING (url)
WHERE kind = 'nofollow' GROUP BY host, url
UNION ALL
SELECT linked.host, 'scope', url, string_agg(text, chr(10)), NULL FROM internal.urls JOIN linked USING (url)
WHERE reason = 'scope' GROUP BY linked.host, url
ORDER BY host, cause, url
