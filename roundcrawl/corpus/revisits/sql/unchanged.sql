-- The pages that are published as they were, although their visit may have been counted as a change.
-- Inputs: drafts, visited (the batch's URLs), chosen (the same before the batch, unless they were pinged).
SELECT url_id, new.host
FROM (FROM drafts WHERE NOT is_stored AND standing <> 'removed') new
JOIN (FROM drafts WHERE is_stored AND standing <> 'removed') USING (url_id, content_hash, fields_hash)
JOIN visited USING (url_id) LEFT JOIN chosen USING (url_id)
WHERE visited.changes > coalesce(chosen.changes, 0)
