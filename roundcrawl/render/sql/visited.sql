-- The live pages that a batch has checked. Inputs: urls, $since.
SELECT url_id, url, host, depth, epoch(last_checked_at) AS queued_at FROM urls
WHERE state = 'fetched' AND content_hash IS NOT NULL AND epoch(last_checked_at) >= $since
