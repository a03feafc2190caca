SELECT
    md5(url) AS doc_id, url, host, record.name, record.position, record.data::JSON AS data,
    record.unreadable::JSON AS unreadable
FROM (
    SELECT url, host, unnest(records) AS record
    FROM internal.pages p
    SEMI JOIN (FROM internal.catalog WHERE standing = 'kept') c ON p.url_id = c.url_id AND p.round = c.page_round
)
