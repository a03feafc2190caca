-- The URLs that have yet to be checked, due at once. They stay excluded. Inputs: urls, $checked, $now.
SELECT * REPLACE ($now AS next_due_at) FROM urls
WHERE reason IN $checked AND check_result IS NULL AND next_due_at IS NULL AND content_hash IS NULL
