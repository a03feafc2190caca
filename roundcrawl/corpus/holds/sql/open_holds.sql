-- Holds, with what the known URLs say of each. One is void once an operator or a renamed page has taken its document.
-- Inputs: holds, urls.
SELECT
    h.*, coalesce(u.hint = 'probe', false) AS is_probe,
    u.url_id IS NULL OR u.reason IS NOT DISTINCT FROM 'purged'
        OR (u.state = 'excluded' AND u.reason NOT IN ('robots', 'trap'))
        OR (h.state IN ('doubted', 'held') AND h.document IS NOT NULL AND u.content_hash IS NULL) AS is_void
FROM holds h LEFT JOIN urls u USING (url_id)
