-- Typed URLs that are no seeds yet, that only a redirect had added, or that now open a local address.
-- Inputs: typed, local_hosts, seeds.
SELECT t.* FROM (SELECT *, host IN (FROM local_hosts) AS opens FROM typed) t
LEFT JOIN seeds s USING (url)
WHERE s.url IS NULL OR s.added_by IS NOT NULL OR t.opens > s.opens
