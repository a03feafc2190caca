-- The round's pages as entries of the catalog, with their standing still open.
-- Inputs: pages.
SELECT
    url_id, url, host, 'unplaced' AS standing, NULL AS copy_of, NULL AS similarity, round AS page_round, fetched_round,
    fetched_at AS first_seen_at, fetched_at AS last_changed_at, content_hash,
    md5(concat(fields::VARCHAR, array_to_string([record.name || record.data FOR record IN records], ''))) AS fields_hash,
    copy_key, signature, canonical_url, depth, mime_type, extractor_version,
    if(has_rich_markdown, md5_number_lower(markdown), NULL) AS markdown_hash,
    title, md5(text) AS text_hash, word_count
FROM pages
