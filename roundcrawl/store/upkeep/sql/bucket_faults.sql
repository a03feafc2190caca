-- Live pages that their exact copies would not find. Inputs: catalog, buckets.
SELECT 'buckets', 'no row for a page in the catalog', url
FROM (FROM catalog WHERE standing <> 'removed' AND copy_key IS NOT NULL) c
ANTI JOIN buckets b ON b.key = ('0x' || c.copy_key[:16])::UBIGINT AND b.url_id = c.url_id AND b.page_shard = c.shard
