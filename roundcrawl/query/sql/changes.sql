SELECT
    concat_ws('-', printf('%08d', c.round), printf('%012x', stamp), printf('%016x', url_id)) AS cursor,
    op, md5(url) AS doc_id, url, c.host, reason, content_hash, c.round, measured_at AS committed_at, kind
FROM internal.changes c JOIN (FROM internal.coverage WHERE host IS NULL) USING (round)
