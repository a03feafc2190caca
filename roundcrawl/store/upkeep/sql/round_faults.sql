-- Rounds whose rows are not all there. Inputs: stages, fetches, changes, coverage, $rounds.
SELECT if(stage = 'fetch_batch', 'fetches', 'changes'), 'not as many rows as ' || stage || ' reported',
    'round ' || round
FROM (
    SELECT 'fetch_batch' AS stage, round, count(*) AS surplus FROM fetches GROUP BY round
    UNION ALL SELECT 'stored_documents', round, count(*) FROM changes GROUP BY round
    UNION ALL SELECT stage, round, -counts['rows'] FROM stages WHERE stage IN ('fetch_batch', 'stored_documents'))
GROUP BY stage, round HAVING sum(surplus) <> 0
UNION ALL
SELECT 'coverage', 'no row for a committed round', 'round ' || range FROM range($rounds)
WHERE range NOT IN (SELECT round FROM coverage WHERE host IS NULL)
UNION ALL
SELECT 'coverage', 'fewer hosts than stored_documents reported', 'round ' || round
FROM (SELECT round, sum(counts['hosts']) AS told FROM stages WHERE stage = 'stored_documents' GROUP BY round)
LEFT JOIN (SELECT round, count(host) AS held FROM coverage GROUP BY round) USING (round)
WHERE coalesce(held, 0) < told
