-- URLs without their pages, so that their documents go and their next visit starts afresh. Inputs: urls.
SELECT * REPLACE (
    NULL AS content_hash, NULL AS answer_hash, NULL AS etag, NULL AS last_modified, NULL AS last_checked_at)
FROM urls
