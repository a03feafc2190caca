-- What the pages in the catalog say on use. Inputs: pages, catalog.
SELECT url_id, url, host, signals, statements FROM pages
SEMI JOIN (SELECT url_id, page_round AS round FROM catalog WHERE standing <> 'removed') USING (url_id, round)
