-- The tid-list of one more item, which every row holds: the union of the classes' tid-lists.
SELECT block, {item} AS item, bit_or(bits) AS bits FROM {tidlists} WHERE item >= {first_class} GROUP BY block
