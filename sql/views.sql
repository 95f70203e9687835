-- The rules in readable form, for any DuckDB client.
CREATE VIEW current_models AS
SELECT id, name, version, target, strategy, record ->> 'algorithm' AS algorithm, rule_count, size
FROM models
QUALIFY version = max(version) OVER (PARTITION BY name);

CREATE VIEW all_rules AS
FROM model_rules
UNION ALL BY NAME
SELECT
    a.model_id,
    a.id AS position,
    a.id,
    body.condition_ids,
    head.condition_ids AS consequent_ids,
    true AS enabled,
    0::DOUBLE AS tie_weight,
    body.support AS matched,
    whole.support AS correct,
    head.support AS concluded
FROM model_associations AS a
JOIN model_itemsets AS whole ON whole.model_id = a.model_id AND whole.id = a.itemset_id
JOIN model_itemsets AS body ON body.model_id = a.model_id AND body.id = a.body_id
JOIN model_itemsets AS head ON head.model_id = a.model_id AND head.id = a.head_id;

-- Each rule is taken apart and its texts gathered. Indexing a list of the model's texts would copy it for every rule.
CREATE VIEW rules AS
WITH parts AS (
    SELECT
        r.* EXCLUDE (condition_ids, consequent_ids),
        m.name,
        m.version,
        len(r.condition_ids) AS length,
        list_concat(r.condition_ids, r.consequent_ids, [NULL]) AS ids,  -- NULL keeps a rule that has no conditions
        unnest(ids) AS condition_id,
        generate_subscripts(ids, 1) AS place
    FROM all_rules AS r
    JOIN models AS m ON m.id = r.model_id
),
gathered AS (
    SELECT parts.* EXCLUDE (ids, condition_id, place), list_sort(list(struct_pack(place, c.text))) AS texts
    FROM parts
    LEFT JOIN model_conditions AS c ON c.model_id = parts.model_id AND c.id = parts.condition_id
    GROUP BY ALL
)
SELECT
    name AS model,
    version,
    model_id IN (SELECT id FROM current_models) AS is_current,
    position,
    CASE WHEN id = 0 THEN 'default' ELSE 'r' || id END AS rule,
    array_to_string([part.text FOR part IN texts[:length]], ' AND ') AS conditions,
    coalesce(label, array_to_string([part.text FOR part IN texts[length + 1:-2]], ' AND ')) AS conclusion,
    enabled,
    weight,
    probability,
    matched,
    correct,
    correct / nullif(matched, 0) AS confidence,
    comment
FROM gathered
ORDER BY model_id, position;

CREATE VIEW conditions AS
SELECT m.name AS model, m.version, 'r' || r.id AS rule, c.column_name, c.op, c.value, c.text
FROM (SELECT model_id, id, unnest(condition_ids) AS condition_id FROM all_rules) AS r
JOIN model_conditions AS c ON c.model_id = r.model_id AND c.id = r.condition_id
JOIN models AS m ON m.id = r.model_id;
