CREATE SCHEMA IF NOT EXISTS internal;

-- Whether the pattern is like '*.example.org', and the host is example.org or below it.
CREATE OR REPLACE MACRO internal.matches_wildcard(pattern, host) AS
    starts_with(pattern, '*.') AND ends_with('.' || host, pattern[2:]);
