-- Inputs: stored.
SELECT * EXCLUDE (place), (place >> 12)::INTEGER AS depth, (place >> 4 & 255)::INTEGER AS hops,
    nullif(place >> 2 & 3, 3)::INTEGER AS lane, place & 2 > 0 AS is_live, place & 1 > 0 AS is_page
FROM stored
