-- The documents whose TDMRep file has not been read, with its URL as the reason. Inputs: catalog, hosts.
SELECT url, regexp_extract(url, '^.*?//[^/]*') || '/.well-known/tdmrep.json' AS reason
FROM (SELECT url FROM catalog WHERE standing = 'kept' AND starts_with(url, 'http'))
WHERE reason NOT IN (SELECT o.origin FROM (SELECT unnest(origins) AS o FROM hosts) WHERE o.rules IS NOT NULL)
