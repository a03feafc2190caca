-- The commonest reasons why URLs have no page, each with its count and an example. Held pages are told apart.
-- Those that `use` leaves out are always among them.
-- Inputs: $most.
SELECT reason, count(*), any_value(url || coalesce(' (' || detail || ')', ''))
FROM urls
WHERE purpose = 'page' AND reason IS NOT NULL AND url NOT IN (SELECT url FROM held)
GROUP BY reason ORDER BY reason = 'use' DESC, 2 DESC, 1 LIMIT $most
