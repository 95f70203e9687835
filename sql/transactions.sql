-- Each row as the numbers of its items. A missing value yields none.
SELECT row_number() OVER () - 1 AS tid, list_filter({items}, lambda item: item IS NOT NULL) AS items
FROM {relation}
