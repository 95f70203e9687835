-- Rules arrive as flat arrays, where -1 is padding or an absent count.
INSERT INTO kb.model_rules
SELECT
    $model,
    position + $first,
    id,
    {body},
    {head},
    ($labels::VARCHAR[])[nullif(label + 1, 0)],
    enabled,
    {comment},
    weight,
    tie_weight,
    probability,
    {others},
    nullif(matched, -1),
    nullif(correct, -1),
    nullif(concluded, -1)
FROM {arrays}
