-- The vertical layout: for each block of rows and each item, a bit for every row that holds the item.
INSERT INTO {tidlists}
SELECT block, item, bitstring_agg(place, 0, {width} - 1)
FROM (SELECT {first_block} + tid // {width} AS block, tid % {width} AS place, unnest(items) AS item FROM ({rows}))
WHERE get_bit('{wanted}'::BITSTRING, item) = 1
GROUP BY block, item
ORDER BY block, item
