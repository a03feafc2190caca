-- The rows of a file that a later version has replaced. Inputs: file, latest, needed.
SELECT file_row_number FROM file JOIN latest USING (url_id) ANTI JOIN needed USING (url_id, round)
WHERE (round, fetched_at) < version
