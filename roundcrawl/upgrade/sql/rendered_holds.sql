-- One hold for each page, which could have one as served and one as rendered. Inputs: holds.
SELECT * REPLACE (url_id AS hold_id) FROM holds
QUALIFY row_number() OVER (PARTITION BY url_id ORDER BY state = 'ended', seen_at DESC) = 1
