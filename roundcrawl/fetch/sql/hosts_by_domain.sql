-- How many distinct hosts lie under each domain. Inputs: hosts, domains.
WITH labelled AS (SELECT string_split(host, '.') AS labels FROM (SELECT DISTINCT host FROM hosts)),
    placed AS (SELECT labels, unnest(range(1, len(labels))) AS first_label FROM labelled)
SELECT domain, count(*)
FROM (SELECT array_to_string(labels[first_label:], '.') AS domain FROM placed) SEMI JOIN domains USING (domain)
GROUP BY domain
