-- URLs with what Admission.refusal looks at beside their purpose, depth and hops. Those that agree in all are one case.
-- Inputs: urls, kinds (host, kind), $other_kind, $no_kind, $longest.
SELECT *, if(kind = $no_kind OR named_by IS NOT NULL, url_id, 0) AS own_id, split_part(url, ':', 1) AS scheme,
    strlen(url) > $longest AS is_too_long, bit_count(linker_bits) AS linkers, listed_by IS NOT NULL AS is_listed
FROM (SELECT urls.*, coalesce(kinds.kind, $other_kind)::INTEGER AS kind FROM urls LEFT JOIN kinds USING (host))
