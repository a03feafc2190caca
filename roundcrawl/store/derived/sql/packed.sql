-- Inputs: entries.
SELECT * EXCLUDE (depth, hops, lane, is_live, is_page),
    4096 * depth::BIGINT + 16 * hops + 4 * coalesce(lane, 3) + 2 * is_live::INTEGER + is_page::INTEGER AS place
FROM entries
