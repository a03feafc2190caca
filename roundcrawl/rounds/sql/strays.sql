-- Hosts that lie in another shard than their owner, or whose seeds name another domain, with the shard last written to.
-- Inputs: placed, owners, seeds.
SELECT host, arg_max(shard, round) FROM placed JOIN owners USING (host)
GROUP BY host
HAVING bool_or(shard <> owner)
    OR host IN (SELECT host FROM seeds s JOIN owners o USING (host) WHERE s.domain <> o.domain)
