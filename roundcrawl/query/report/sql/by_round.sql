-- The figures that are plotted. Beyond $most rounds, neighbours are drawn as one, under the number of the first.
-- Inputs: $most.
SELECT
    min(round) AS round, sum(requests - errors) AS answered, sum(errors) AS failed,
    sum(pages) / nullif(sum(epoch(committed_at - started_at)), 0) AS pages_a_second,
    arg_max(fetched, round) AS requested, arg_max(known, round) AS known,
    sum(upserts) AS new_or_changed, sum(deletes) AS removed
FROM rounds JOIN (FROM coverage WHERE host IS NULL) USING (round)
GROUP BY rounds.round // (SELECT max(round) // $most + 1 FROM rounds) ORDER BY 1
