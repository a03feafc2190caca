-- The hosts with a page that is subject to the scope, and those that a [[site]] table names.
-- Inputs: urls, $scope, $named, $endings (each with its leading dot).
SELECT host
FROM (SELECT host, bool_or(purpose = 'page' AND depth > 0) AS has_scope FROM urls GROUP BY host)
WHERE (has_scope AND $scope <> 'web') OR host IN (SELECT unnest($named::VARCHAR[]))
    OR list_bool_or([ends_with('.' || host, ending) FOR ending IN $endings::VARCHAR[]])
