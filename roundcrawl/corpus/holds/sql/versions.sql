-- For each of some live pages: its document, and what tells whether the batch's version is still like the stored one.
-- Inputs: catalog (of those pages alone), pages (the batch's).
SELECT
    url_id, coalesce(c.copy_of, c.url) AS document, c.page_round, c.signature AS old_signature,
    p.signature AS new_signature, p.content_hash <> c.content_hash AS differs
FROM catalog c LEFT JOIN pages p USING (url_id)
WHERE c.standing <> 'removed'
