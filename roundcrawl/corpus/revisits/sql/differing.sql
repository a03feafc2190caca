-- The entries of the live pages whose new version may say something else than the stored one.
-- Inputs: entries, pages.
SELECT e.*, p.extractor_version AS new_version
FROM entries e JOIN pages p USING (url_id)
WHERE p.content_hash <> e.content_hash
    OR p.extractor_version <> e.extractor_version
    OR md5_number_lower(p.markdown) <> e.markdown_hash
