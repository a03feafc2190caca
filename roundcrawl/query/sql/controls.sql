SELECT action, host, urls, delay_seconds, shards, who, created_at, reason, until_at, round
FROM internal.controls
