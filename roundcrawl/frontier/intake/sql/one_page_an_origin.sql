-- A page of each origin, due at once, so that its visit has the TDMRep file read. Inputs: urls, $now.
SELECT DISTINCT ON (regexp_extract(url, '^.*?//[^/]*')) * REPLACE ($now AS next_due_at)
FROM urls WHERE content_hash IS NOT NULL AND state <> 'excluded' ORDER BY depth, url
