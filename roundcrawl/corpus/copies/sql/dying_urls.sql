-- The pages that have turned into a 404 or a redirect: all of this round's, and of the earlier ones those that are named.
-- Inputs: holds, originals (url), $round.
SELECT url
FROM holds
WHERE state <> 'ended' AND reason IN ('not_found', 'redirect') AND document IS NOT NULL
    AND (round = $round OR url IN (FROM originals))
