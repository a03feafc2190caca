-- How many pages would be fetched now but for each block, most first. A page counts for its narrowest block.
-- Inputs: $targets (hosts, and domains such as '*.example.org').
WITH waiting AS (
    SELECT host, count(*) AS pages FROM internal.urls
    WHERE purpose = 'page' AND reason IS DISTINCT FROM 'scope' AND (state = 'queued' OR next_due_at <= now())
    GROUP BY host
), covered AS (
    SELECT arg_max(target, (target[1] <> '*', length(target))) AS target, pages
    FROM waiting JOIN (SELECT unnest($targets::VARCHAR[]) AS target)
        ON host IN (target, 'www.' || target) OR target = 'www.' || host
            OR internal.matches_wildcard(target, host)
    GROUP BY host, pages
)
SELECT target, sum(pages)::BIGINT FROM covered GROUP BY target ORDER BY 2 DESC, 1
