-- The start of the text of some pages, which is enough to tell what they are.
-- Inputs: pages, wanted (url_id, and perhaps round).
SELECT url_id, title, left(text, 6000), word_count
FROM pages NATURAL SEMI JOIN wanted
