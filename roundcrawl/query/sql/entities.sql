SELECT md5(url) AS doc_id, url, host, entity.type, entity.source, entity.data::JSON AS data
FROM (
    SELECT url, host, unnest(entities) AS entity
    FROM internal.pages p
    SEMI JOIN (FROM internal.catalog WHERE standing = 'kept') c ON p.url_id = c.url_id AND p.round = c.page_round
)
