-- The stale bodies whose page is a document, with the round of that page. Inputs: stale, catalog.
SELECT stale.*, page_round, markdown_hash IS NOT NULL AS has_rich_markdown
FROM stale JOIN catalog USING (url_id) WHERE standing = 'kept'
