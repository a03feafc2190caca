-- Live pages by the time since their last check: `bin` is the number of $hours that it has passed.
-- Inputs: $hours.
SELECT len([bound FOR bound IN $hours IF epoch(now() - last_checked_at) >= bound * 3600]) AS bin, count(*)
FROM internal.urls WHERE content_hash IS NOT NULL GROUP BY bin
