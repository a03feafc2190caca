-- Each rendered page with the hash of its document, if that is a render too. A stand-in comes with its reason.
-- Inputs: pages (the round's), renders and catalog (as stored).
SELECT
    url_id, if(r.was_rendered AND c.standing <> 'removed', c.content_hash, NULL), p.content_hash, epoch(p.fetched_at),
    split_part(p.details['stand_in'], ':', 1)
FROM pages p LEFT JOIN renders r USING (url_id) LEFT JOIN catalog c USING (url_id)
