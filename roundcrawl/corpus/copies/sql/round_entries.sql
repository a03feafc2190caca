-- The round's pages as entries of the catalog, with their standing still open.
-- Inputs: pages, seeds.
WITH seeded AS (SELECT regexp_extract(url, '^.*?//[^/]*/[^/?]*') AS folder FROM seeds SEMI JOIN pages USING (host))
SELECT
    url_id, url, host, 'unplaced' AS standing, NULL AS copy_of, NULL AS similarity, round AS page_round, fetched_round,
    fetched_at AS first_seen_at, fetched_at AS last_changed_at, content_hash,
    md5(concat(fields::VARCHAR, array_to_string([record.name || record.data FOR record IN records], ''))) AS fields_hash,
    copy_key, signature, canonical_url, depth, mime_type, extractor_version,
    if(has_rich_markdown, md5_number_lower(markdown), NULL) AS markdown_hash,
    title, md5(text) AS text_hash, word_count, kind,
    language_fit, regexp_extract(url, '^.*?//[^/]*/[^/?]*') IN (FROM seeded) AS is_seeded,
    list_sort(list_distinct([md5_number_lower(price) FOR price IN list_concat(
        regexp_extract_all(text, $price), regexp_extract_all(array_to_string(json_ld, ''), '"price":"?([0-9.]+)', 1)
    )[:200]])) AS prices,
    -- Headings name the authors, who write on every page of a discussion.
    list_sort([md5_number_lower(part.text) FOR part IN comment_parts IF part.level = 0])[:200] AS comment_hashes
FROM pages
