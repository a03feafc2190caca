-- The pages of which something is said, or once was. Inputs: pages, hosts (with stated rules), answered.
SELECT url_id, url, host, signals, statements FROM pages
WHERE cardinality(signals) > 0 OR len(statements) > 0
    OR host IN (FROM hosts) OR url_id IN (SELECT url_id FROM answered)
ORDER BY host, url_id
