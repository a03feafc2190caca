SELECT
    round, host, measured_at, known, fetched, listed, listed_fetched, live, mean_age_hours, overdue, hot_overdue,
    share_current
FROM internal.coverage
