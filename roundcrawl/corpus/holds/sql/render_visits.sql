-- Each rendered page with the hash of its document, if that is a render too. A short one comes with its text and HTML.
-- Inputs: pages and rendered (the round's), renders and catalog (as stored), $short_words.
SELECT
    url_id, if(r.was_rendered AND c.standing <> 'removed', c.content_hash, NULL), p.content_hash, epoch(p.fetched_at),
    p.title, if(p.word_count <= $short_words, p.text, NULL), p.word_count, if(p.word_count <= $short_words, h.body, NULL)
FROM pages p LEFT JOIN rendered h USING (url_id) LEFT JOIN renders r USING (url_id) LEFT JOIN catalog c USING (url_id)
