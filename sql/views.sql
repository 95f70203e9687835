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

CREATE VIEW rules AS
WITH texts AS (SELECT model_id, list(text ORDER BY id) AS texts FROM model_conditions GROUP BY model_id)
SELECT
    m.name AS model,
    m.version,
    m.id IN (SELECT id FROM current_models) AS is_current,
    r.position,
    CASE WHEN r.id = 0 THEN 'default' ELSE 'r' || r.id END AS rule,
    array_to_string([texts[i + 1] FOR i IN r.condition_ids], ' AND ') AS conditions,
    coalesce(r.label, array_to_string([texts[i + 1] FOR i IN r.consequent_ids], ' AND ')) AS conclusion,
    r.enabled,
    r.weight,
    r.probability,
    r.matched,
    r.correct,
    r.correct / nullif(r.matched, 0) AS confidence,
    r.comment
FROM all_rules AS r
JOIN models AS m ON m.id = r.model_id
LEFT JOIN texts USING (model_id);

CREATE VIEW conditions AS
SELECT m.name AS model, m.version, 'r' || r.id AS rule, c.column_name, c.op, c.value, c.text
FROM (SELECT model_id, id, unnest(condition_ids) AS condition_id FROM all_rules) AS r
JOIN model_conditions AS c ON c.model_id = r.model_id AND c.id = r.condition_id
JOIN models AS m ON m.id = r.model_id;
