-- Typed URLs that are no seeds yet, that only a redirect had added, or that now open a local address.
-- Inputs: typed, seeds.
SELECT t.* FROM typed t
ANTI JOIN (FROM seeds WHERE added_by IS NULL) s ON t.url = s.url AND t.opens <= s.opens
