-- The pages of the host where most requests gave no document, and whether each is of use: as a seed, a document or
-- the way to one. A URL that is held as a trap was not requested, but may be later.
-- Inputs: $least_wasted, $most_urls.
WITH pages AS MATERIALIZED (
    SELECT u.url, u.host, u.discovered_from, u.depth, u.last_fetched_at IS NOT NULL AS was_requested,
        coalesce(c.standing = 'kept', false) AS is_document
    FROM internal.urls u LEFT JOIN internal.catalog c USING (url_id)
    WHERE u.purpose = 'page' AND u.host IN (
            SELECT host FROM internal.hosts WHERE pages > $least_wasted ORDER BY pages DESC LIMIT 20)
        AND (u.reason = 'trap' OR (u.last_fetched_at IS NOT NULL AND coalesce(u.reason, '') <> 'exclude_pattern'))
), worst AS (
    SELECT host FROM pages WHERE was_requested AND NOT is_document
    GROUP BY host HAVING count(*) >= $least_wasted ORDER BY count(*) DESC, host LIMIT 1
), own AS MATERIALIZED (
    FROM pages SEMI JOIN worst USING (host)
)
SELECT host, url, was_requested,
    is_document OR depth = 0 OR url IN (SELECT discovered_from FROM own WHERE is_document AND depth > 0
        AND discovered_from IS NOT NULL) AS is_of_use
FROM own ORDER BY is_of_use DESC, was_requested DESC LIMIT $most_urls
