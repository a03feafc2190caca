SELECT host, p.pattern, p.fetched, p.novel, p.allowance
FROM (SELECT host, unnest(patterns) AS p FROM internal.hosts)
