-- Format version 1. docs/file-format.md describes every table and view.
CREATE TABLE settings (name VARCHAR NOT NULL, value VARCHAR NOT NULL);

-- A replaced or dropped version keeps its row, without a table_name, so that no version number is reused.
CREATE TABLE datasets (
    id INTEGER NOT NULL,
    name VARCHAR NOT NULL,
    version INTEGER NOT NULL,
    table_name VARCHAR,
    target VARCHAR,
    row_count BIGINT NOT NULL,
    fingerprint VARCHAR NOT NULL,
    created VARCHAR NOT NULL
);
CREATE TABLE dataset_columns (
    dataset_id INTEGER NOT NULL,
    position INTEGER NOT NULL,
    name VARCHAR NOT NULL,
    kind VARCHAR NOT NULL,
    definition JSON NOT NULL
);

-- A cache, which the next search rebuilds if its key (the items and their cut points) differs.
CREATE TABLE item_caches (dataset_id INTEGER NOT NULL, key VARCHAR NOT NULL, items JSON NOT NULL);
CREATE TABLE transactions (dataset_id INTEGER NOT NULL, tid BIGINT NOT NULL, items INTEGER[] NOT NULL);
CREATE TABLE tidlists (
    dataset_id INTEGER NOT NULL,
    block INTEGER NOT NULL,
    item INTEGER NOT NULL,
    bits BITSTRING USING COMPRESSION uncompressed
);

-- No keys are declared: with them, saving millions of rules takes eight times as long.
CREATE TABLE models (
    id INTEGER NOT NULL,
    name VARCHAR NOT NULL,
    version INTEGER NOT NULL,
    target VARCHAR NOT NULL,
    strategy VARCHAR NOT NULL,
    classes VARCHAR[] NOT NULL,
    scoring JSON NOT NULL,
    upstream_ids INTEGER[] NOT NULL,
    rule_count BIGINT NOT NULL,
    size BIGINT NOT NULL,
    comment VARCHAR NOT NULL,
    record JSON NOT NULL
);
CREATE TABLE model_columns (
    model_id INTEGER NOT NULL,
    position INTEGER NOT NULL,
    name VARCHAR NOT NULL,
    kind VARCHAR NOT NULL,
    definition JSON NOT NULL
);
CREATE TABLE model_conditions (
    model_id INTEGER NOT NULL,
    id INTEGER NOT NULL,
    column_name VARCHAR NOT NULL,
    op VARCHAR NOT NULL,
    value JSON,
    text VARCHAR NOT NULL
);
CREATE TABLE model_rules (
    model_id INTEGER NOT NULL,
    position INTEGER NOT NULL,
    id INTEGER NOT NULL,
    condition_ids INTEGER[] NOT NULL,
    consequent_ids INTEGER[] NOT NULL,
    label VARCHAR,
    enabled BOOLEAN NOT NULL,
    comment VARCHAR,
    weight DOUBLE,
    tie_weight DOUBLE NOT NULL,
    probability DOUBLE,
    others JSON,
    matched BIGINT,
    correct BIGINT,
    concluded BIGINT
);
CREATE TABLE model_itemsets (
    model_id INTEGER NOT NULL,
    position INTEGER NOT NULL,
    condition_ids INTEGER[] NOT NULL,
    support BIGINT NOT NULL
);

CREATE VIEW current_models AS
SELECT id, name, version, target, strategy, record ->> 'algorithm' AS algorithm, rule_count, size
FROM models
QUALIFY version = max(version) OVER (PARTITION BY name);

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
FROM model_rules AS r
JOIN models AS m ON m.id = r.model_id
LEFT JOIN texts USING (model_id);

CREATE VIEW conditions AS
SELECT m.name AS model, m.version, 'r' || r.id AS rule, c.column_name, c.op, c.value, c.text
FROM (SELECT model_id, id, unnest(condition_ids) AS condition_id FROM model_rules) AS r
JOIN model_conditions AS c ON c.model_id = r.model_id AND c.id = r.condition_id
JOIN models AS m ON m.id = r.model_id;
