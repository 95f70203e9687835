-- The support of each candidate within some blocks of rows, by intersecting tid-lists.
-- Candidates that differ only in their last item share the intersection of the others.
WITH lists AS MATERIALIZED (
    SELECT block, item, bits FROM {tidlists} WHERE block BETWEEN {first_block} AND {last_block}
),
shared AS MATERIALIZED (
    SELECT prefix, t0.block, {intersection} AS bits
    FROM prefixes JOIN lists AS t0 ON t0.item = item0 {joins}
)
SELECT candidate, bit_count(shared.bits & lists.bits) AS support
FROM candidates
JOIN shared USING (prefix)
JOIN lists ON lists.item = candidates.item AND lists.block = shared.block
