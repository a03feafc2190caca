-- The links for some shards. Inputs: discoveries, $shards.
SELECT *, listed_at IS NOT NULL AND purpose = 'page' AS in_sitemap FROM discoveries WHERE is_among(shard, $shards)
