-- The links whose targets become known URLs. Inputs: outlinks, $checks, $is_list (the scope is `seeds`).
FROM outlinks
WHERE kind NOT IN ('nofollow', 'anchor')
    AND ($checks OR (target_purpose <> 'check' AND (NOT $is_list OR kind IN ('redirect', 'sitemap', 'listed'))))
