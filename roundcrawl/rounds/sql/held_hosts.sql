-- The hosts that have a mass change held, with its reason and when the hold began.
-- Inputs: holds (those in the state 'held'), urls.
SELECT host, arg_min(reason, (since_at, url)), epoch(min(since_at))
FROM holds SEMI JOIN (FROM urls WHERE content_hash IS NOT NULL AND state <> 'excluded') USING (url_id)
GROUP BY host
ORDER BY host
