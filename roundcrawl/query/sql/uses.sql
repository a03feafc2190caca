WITH tdmrep AS (
    SELECT o.origin, o.checked_at FROM (SELECT unnest(origins) AS o FROM internal.hosts) WHERE o.rules IS NOT NULL
)
SELECT
    md5(c.url) AS doc_id, c.url, c.host,
    unnest(coalesce(a.answers, [
        {'use': name, answer: if(cardinality(p.signals) > 0, NULL, 'not_said'), source: NULL::VARCHAR, rule: NULL::VARCHAR}
        FOR name IN $uses
    ]), recursive := true),
    to_timestamp(t.checked_at) AS tdmrep_checked_at
FROM internal.pages p
JOIN internal.catalog c ON p.url_id = c.url_id AND p.round = c.page_round
LEFT JOIN internal.use_answers a ON a.url_id = c.url_id
LEFT JOIN tdmrep t ON t.origin = regexp_extract(c.url, '^.*?//[^/]*') || '/.well-known/tdmrep.json'
WHERE c.standing = 'kept'
