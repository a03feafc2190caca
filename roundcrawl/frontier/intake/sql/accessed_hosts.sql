-- The hosts whose names end in one of these, with how they were last visited. Inputs: hosts, $endings.
SELECT host, access FROM hosts WHERE len([ending FOR ending IN $endings IF ends_with(host, ending)]) > 0
