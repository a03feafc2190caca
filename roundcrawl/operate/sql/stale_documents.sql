-- The stale bodies whose page is a document, with the round of that page. Inputs: stale, catalog.
SELECT stale.*, page_round FROM stale JOIN catalog USING (url_id) WHERE standing = 'kept'
