-- The support of each candidate in each of some blocks of rows, by intersecting tid-lists.
-- Candidates that differ only in their last item share the intersection of the others.
-- The joins are outer so that they keep their order: joining tid-lists to each other first exhausts memory.
WITH lists AS NOT MATERIALIZED (
    SELECT block, item, bits FROM {tidlists} WHERE block >= {start} AND block < {stop}
),
shared AS (
    SELECT prefix, blocks.block, {intersection} AS bits
    FROM prefixes CROSS JOIN (SELECT range::INTEGER AS block FROM range({start}, {stop})) AS blocks {joins}
)
SELECT candidate, shared.block, coalesce(bit_count(shared.bits & lists.bits), 0) AS support
FROM shared
LEFT JOIN candidates USING (prefix)
LEFT JOIN lists ON lists.item = candidates.item AND lists.block = shared.block
