-- Set difference: take the rows that hold every item of a set out of one tid-list.
CREATE OR REPLACE TABLE {open} AS
SELECT block, item, coalesce(open.bits & ~covered.bits, open.bits) AS bits
FROM {open} AS open
LEFT JOIN (
    SELECT block, bit_and(bits) AS bits
    FROM {tidlists}
    WHERE item IN ({items})
    GROUP BY block
    HAVING count(*) = {length}
) AS covered USING (block)
