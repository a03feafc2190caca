-- URLs with the verdicts of admission applied. Inputs: urls (with them), $now, $by_rule, $only_if_changed.
SELECT * EXCLUDE (refusal, importance, fixed, hot, was_refused, fixed_at) REPLACE (
    CASE
        WHEN refusal IS NOT NULL THEN 'excluded'
        WHEN was_refused THEN if(content_hash IS NULL, 'queued', 'fetched')
        ELSE state
    END AS state,
    if(refusal IS NOT NULL OR was_refused, refusal, reason) AS reason,
    if(refusal IS NULL, detail, NULL) AS detail,
    CASE
        WHEN refusal IS NULL THEN if(was_refused, $now, least(next_due_at, fixed_at))
        WHEN refusal = reason THEN next_due_at -- of a link check
    END AS next_due_at,
    CASE WHEN refusal IS NULL THEN coalesce(nullif(hint, 'hot'), if(hot AND state = 'fetched', 'hot', NULL))
    END AS hint,
    importance AS priority)
FROM (
    SELECT *, coalesce(reason IN $by_rule, false) AS was_refused,
        if(state = 'fetched', to_timestamp(epoch(last_fetched_at) + fixed), NULL) AS fixed_at
    FROM urls)
WHERE NOT $only_if_changed OR refusal IS DISTINCT FROM if(was_refused, reason, NULL)
    OR importance <> priority OR fixed_at < next_due_at
    OR (state = 'fetched' AND hot <> coalesce(hint = 'hot', false))
