-- A sample of rows, once as it is (" scrambled" = 0) and once more for each column under test, in which
-- that column's cell comes from the next row of the sample. Hashing gives the same sample every time.
WITH sample AS (
    SELECT *, row_number() OVER (ORDER BY hash({row}), {row}) - 1 AS " place"
    FROM (FROM {relation} ORDER BY hash({row}), {row} LIMIT {rows})
)
SELECT own.* REPLACE ({cells}), " scrambled"
FROM sample AS own
JOIN sample AS other ON other." place" = (own." place" + 1) % {rows}
CROSS JOIN range({columns} + 1) AS trials(" scrambled")
ORDER BY " scrambled", own." place"
