-- Rules arrive as flat arrays, or as single values that all share. An absent label or count is -1.
INSERT INTO kb.model_rules
SELECT
    $model,
    position,
    {id},
    {body},
    {head},
    ($labels::VARCHAR[])[nullif({label} + 1, 0)],
    {enabled},
    {comment},
    {weight},
    {tie_weight},
    {probability},
    {others},
    nullif({matched}, -1),
    nullif({correct}, -1),
    nullif({concluded}, -1)
FROM {arrays}
