-- The hosts whose last few pages in a batch were all short.
-- Inputs: pages, $few, $short_words.
SELECT host
FROM pages
GROUP BY host
HAVING list_max(max_by(word_count, fetched_at, $few)) <= $short_words
