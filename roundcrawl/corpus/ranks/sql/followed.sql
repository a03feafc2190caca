-- The followed links of each source, as two lists of one length. Inputs: outlinks, sources.
SELECT node, [md5_number_lower(target) FOR target IN targets] AS ids,
    list_resize(coalesce(in_content, []), len(targets)) AS in_content
FROM outlinks JOIN sources USING (url_id) WHERE kind = 'link' AND (round, fetched_at) = version
