-- When each address was last contacted, if that was after $since. Inputs: hosts, $since.
SELECT address, epoch(max(last_request_at))
FROM (
    SELECT unnest(asked_addresses) AS address, last_request_at FROM hosts WHERE last_request_at > to_timestamp($since))
GROUP BY address
