-- The URLs that were left out for their type: how many have each type and extension, with an example.
SELECT split_part(detail, ' ', 1) AS mime_type, min(url), count(*)
FROM internal.urls WHERE purpose = 'page' AND reason = 'unwanted_type' AND detail IS NOT NULL
GROUP BY mime_type, regexp_extract(url, '^[^?]*\.(\w{1,8})(?:\?|$)', 1)
