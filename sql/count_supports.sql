-- The support of each candidate within some blocks of rows, by intersecting tid-lists.
-- Candidates that differ only in their last item share the intersection of the others.
-- The joins are outer so that they keep their order: joining tid-lists to each other first exhausts memory.
WITH blocks AS (
    SELECT block::INTEGER AS block FROM generate_series({first_block}, {last_block}) AS numbers(block)
),
lists AS MATERIALIZED (
    SELECT block, item, bits FROM {tidlists} WHERE block BETWEEN {first_block} AND {last_block}
),
shared AS MATERIALIZED (
    SELECT prefix, blocks.block, {intersection} AS bits
    FROM prefixes CROSS JOIN blocks {joins}
)
SELECT candidate, coalesce(bit_count(shared.bits & lists.bits), 0) AS support
FROM candidates CROSS JOIN blocks
LEFT JOIN shared ON shared.prefix = candidates.prefix AND shared.block = blocks.block
LEFT JOIN lists ON lists.item = candidates.item AND lists.block = blocks.block
