SELECT
    md5(c.url) AS doc_id, c.url, c.host, p.domain, p.title, p.text, p.language, p.description, p.published_at,
    p.canonical_url, p.word_count, p.json_ld, p.fields, p.details, p.signals, p.mime_type, p.content_hash,
    c.first_seen_at, c.last_changed_at, u.last_checked_at, p.markdown,
    p.headline, p.authors, p.modified_at, p.tags, p.kind, p.comments
FROM internal.pages p
JOIN internal.catalog c ON p.url_id = c.url_id AND p.round = c.page_round
JOIN internal.urls u ON u.url_id = c.url_id
WHERE c.standing = 'kept'
