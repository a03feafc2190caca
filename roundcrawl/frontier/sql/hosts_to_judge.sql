-- The hosts with a URL that is subject to the scope, and those that a [[site]] table names.
-- Inputs: urls, $scope, $named, $wildcards (those of $named that are like '*.example.org').
SELECT host
FROM (SELECT host, bool_or(depth > 0) AS has_scope FROM urls GROUP BY host)
WHERE (has_scope AND $scope <> 'web') OR host IN (SELECT unnest($named::VARCHAR[]))
    OR list_bool_or([internal.matches_wildcard(pattern, host) FOR pattern IN $wildcards::VARCHAR[]])
