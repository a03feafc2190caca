-- The URLs that the rules leave out, and that still have a page. Inputs: urls, catalog, $by_rule.
FROM urls WHERE reason IN $by_rule AND (reason = 'scope' AND is_imported) IS NOT TRUE
    AND url_id IN (SELECT url_id FROM catalog WHERE standing <> 'removed')
