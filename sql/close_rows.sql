-- Set difference: take the rows that hold every item of a set out of one tid-list.
UPDATE {tidlists} AS open
SET bits = open.bits & ~covered.bits
FROM (
    SELECT block, bit_and(bits) AS bits
    FROM {tidlists}
    WHERE item IN ({items})
    GROUP BY block
    HAVING count(*) = {length}
) AS covered
WHERE open.item = {item} AND open.block = covered.block
