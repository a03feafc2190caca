-- Pages of the catalog that lack a part. Inputs: catalog, urls, pages, responses.
WITH live AS NOT MATERIALIZED (FROM catalog WHERE standing <> 'removed')
SELECT 'urls', 'no row for a page in the catalog', url FROM live ANTI JOIN urls USING (url_id)
UNION ALL
SELECT 'pages', 'no text for a page in the catalog', url
FROM live c ANTI JOIN pages p ON p.url_id = c.url_id AND p.round = c.page_round
UNION ALL
SELECT 'pages', 'a version held twice', any_value(url) FROM pages GROUP BY url_id, round HAVING count(*) > 1
UNION ALL
SELECT 'responses', 'no body for a page in the catalog', url
FROM live c ANTI JOIN responses r ON r.url_id = c.url_id AND r.round = c.fetched_round
UNION ALL
SELECT 'catalog', 'a copy of a page that is not kept', url
FROM (FROM live WHERE standing = 'copy') c
ANTI JOIN (FROM live WHERE standing = 'kept') k ON k.url_id = md5_number_lower(c.copy_of)
