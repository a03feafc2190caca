-- Resources that are older than the visit of a page that asks for them, due at once. Inputs: known, asked, $now.
SELECT u.* REPLACE ($now AS next_due_at) FROM known u JOIN asked USING (url_id)
WHERE u.purpose = 'resource' AND state NOT IN ('queued', 'excluded') AND last_fetched_at < queued_at
