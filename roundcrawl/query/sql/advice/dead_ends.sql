-- What lies just beyond the pages of some hosts, and what stopped there: a reason, `nofollow` or `shell`.
-- Inputs: $hosts.
WITH own AS MATERIALIZED (
    SELECT url_id, url, host, reason, detail, status, depth FROM internal.urls WHERE host IN $hosts AND purpose = 'page'
), linked AS MATERIALIZED (
    SELECT DISTINCT host, kind, unnest(targets) AS url FROM internal.outlinks WHERE host IN $hosts LIMIT 100000
)
SELECT host, reason AS cause, url, detail, status FROM own WHERE reason IS NOT NULL AND reason <> 'scope'
UNION ALL
SELECT host, 'nofollow', url, NULL, NULL FROM linked ANTI JOIN own USING (url) WHERE kind = 'nofollow'
UNION ALL
SELECT DISTINCT linked.host, 'scope', url, NULL, NULL FROM internal.urls JOIN linked USING (url) WHERE reason = 'scope'
UNION ALL
SELECT host, 'shell', url, NULL, NULL FROM internal.pages WHERE host IN $hosts
GROUP BY host, url HAVING arg_max(is_shell AND details['rendered'] IS NULL, round)
ORDER BY host, cause, url
