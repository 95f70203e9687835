-- A sample that depends on neither the order of the rows nor how equal rows are split up (threshold sampling).
-- Equal rows stay or go together, by their hash. Those that weigh less than the step stay with a chance of
-- weight / step, and then weigh a whole step, so that every sum over the sample is unbiased.
WITH kept AS (
    SELECT " hash", greatest(sum(" part"), any_value(" step")) AS " total"
    FROM (SELECT hash({cells}) AS " hash", {weight} AS " part", {step} AS " step" FROM {rows})
    GROUP BY " hash"
    HAVING sum(" part") > any_value(" step") * (hash(" hash") >> 11) / 2 ** 53
)
SELECT 0 AS {row}, {cells}, any_value(" total") AS {weight}
FROM {rows} AS every_row JOIN kept ON hash({cells}) = kept." hash"
GROUP BY {cells}
