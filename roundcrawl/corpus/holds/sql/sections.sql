-- For some hosts, and each folder at the top of them: the live pages, and those that could best show the site to be well.
-- Inputs: urls, doubted (url_id), $folder, $whole_host, $witnesses.
SELECT
    host, if(grouping(folder) = 1, $whole_host, folder) AS section, count(*) AS live,
    min_by(url_id, (state <> 'fetched', next_due_at), $witnesses) FILTER (url_id NOT IN (FROM doubted)) AS witnesses,
    min_by(url_id, url_id, 10 * $witnesses) FILTER (url_id IN (FROM doubted)) AS doubted,
    count(*) FILTER (state IN ('failed', 'redirected') AND status < 400) AS diverted
FROM (
    SELECT url_id, host, state, status, next_due_at, regexp_extract(url, $folder, 1) AS folder
    FROM urls
    WHERE purpose = 'page' AND content_hash IS NOT NULL AND state <> 'excluded'
)
GROUP BY GROUPING SETS ((host), (host, folder))
