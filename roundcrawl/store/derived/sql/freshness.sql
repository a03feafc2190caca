-- Totals with `ages` and `current` summed over their live pages as of now. The latter is exact for a host that
-- has just been scanned, and otherwise lies on the exponential between the two nearest steps. Inputs: totals, $now.
SELECT * EXCLUDE (seconds, step, share) REPLACE (ages + live * seconds AS ages),
    unchanged[step + 1] ** (1 - share) * unchanged[step + 2] ** share AS current
FROM (
    SELECT *, greatest(epoch($now) - epoch(scanned_at), 0) AS seconds,
        least(floor(log2(seconds / 900 + 1)), 14)::INTEGER AS step,
        least((seconds / 900 + 1) / 2 ** step - 1, 1) AS share
    FROM totals)
