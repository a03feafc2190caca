-- The stored robots.txt and TDMRep files that may say something on use. Inputs: hosts.
SELECT host, o.origin, o.rules FROM (SELECT host, unnest(origins) AS o FROM hosts)
WHERE regexp_matches(o.rules, '(?i)content-(signal|usage)|tdm-reservation')
