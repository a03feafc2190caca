-- Those of some pages whose links have changed, or that read as at their last visit, when they kept an older text.
-- Inputs: ids, stored, pages, old_links, new_links.
WITH links AS (
    SELECT url_id, is_new, arg_max(list_sort(targets), fetched_at) AS targets
    FROM (SELECT *, false AS is_new FROM old_links UNION ALL SELECT *, true FROM new_links) SEMI JOIN ids USING (url_id)
    WHERE kind = 'link' GROUP BY ALL
)
SELECT url_id FROM links GROUP BY url_id HAVING count(DISTINCT targets) > 1
UNION
SELECT url_id FROM stored s JOIN pages p USING (url_id) SEMI JOIN ids USING (url_id)
WHERE s.uncut_hash = coalesce(p.uncut_hash, p.content_hash)
