SELECT
    url, host, purpose, method, address, started_at, duration_ms, status, error, detail, mime_type, wire_bytes,
    round, shard
FROM internal.fetches
