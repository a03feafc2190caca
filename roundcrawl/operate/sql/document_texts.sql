-- What some documents say now. Inputs: pages, wanted (url_id, page_round).
SELECT p.url_id, url, p.host, title, text, markdown, fields, records, p.mime_type, p.extractor_version
FROM pages p JOIN wanted w ON p.url_id = w.url_id AND p.round = w.page_round
ORDER BY url
