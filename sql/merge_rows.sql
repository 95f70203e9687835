-- Transactions in which rows that hold the same items appear once, with their number.
-- The rows are grouped by plain cells and the lists made afterwards, which is several times faster.
SELECT row_number() OVER () - 1 AS tid, list_filter({items}, lambda item: item IS NOT NULL) AS items, repeats
FROM (SELECT {cells}, count(*) AS repeats FROM {relation} GROUP BY ALL)
