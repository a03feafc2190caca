-- For SQLite. Gives a fault to all captures but one of each URL, and to each revisit the record that has its body.
-- Inputs: captures, posts.
CREATE INDEX originals ON captures (digest) WHERE source = number;
UPDATE captures AS revisit SET source = (
    SELECT number FROM captures WHERE digest = revisit.digest AND source = number)
WHERE source IS NULL;
UPDATE captures SET fault = 'it repeats a record that is in none of these files' WHERE source IS NULL AND fault IS NULL;
UPDATE captures SET fault = 'it answers another request than GET' WHERE id IN posts OR partner IN posts;
UPDATE captures SET fault = 'the files have a newer or better capture of its URL' WHERE number IN (
    SELECT number FROM (
        SELECT number, row_number() OVER (
            PARTITION BY url ORDER BY replaces_page DESC, at DESC, number DESC) AS place
        FROM captures WHERE fault IS NULL)
    WHERE place > 1);
CREATE INDEX sources ON captures (source);
