-- What some documents say now. Inputs: pages, wanted (url_id, page_round, has_rich_markdown).
SELECT p.url_id, url, p.host, title, text, markdown, comments, fields, records, w.has_rich_markdown
FROM pages p JOIN wanted w ON p.url_id = w.url_id AND p.round = w.page_round
ORDER BY url
