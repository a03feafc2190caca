-- For each host with new pages: its stored template, if any, and the pages to learn from.
-- Those are the ones that its sample holds already, and at least $most others, as good as drawn at random.
-- Inputs: pages, templates, $most.
WITH in_sample AS (
    SELECT unnest(sampled).url_id AS url_id, true AS is_sampled FROM templates
), chosen AS (
    SELECT host, min_by({'url_id': url_id, 'layout': layout}, (is_sampled IS NULL, url_id), 2 * $most) AS pages
    FROM pages LEFT JOIN in_sample USING (url_id)
    GROUP BY host
)
SELECT host, pages, version, entries, sampled, changed_round FROM chosen LEFT JOIN templates USING (host)
