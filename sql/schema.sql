-- Format version 1. docs/file-format.md describes every table.
CREATE TABLE settings (name VARCHAR NOT NULL, value VARCHAR NOT NULL);

-- A replaced or dropped version keeps its row, without a table_name, so that no version number is reused.
CREATE TABLE datasets (
    id INTEGER NOT NULL,
    name VARCHAR NOT NULL,
    version INTEGER NOT NULL,
    table_name VARCHAR,
    target VARCHAR,
    row_count BIGINT NOT NULL,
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

-- Mined rules come in millions, and compressing them would take longer than finding them.
CREATE TABLE model_itemsets (
    model_id INTEGER NOT NULL USING COMPRESSION uncompressed,
    id INTEGER NOT NULL USING COMPRESSION uncompressed,
    condition_ids INTEGER[] NOT NULL USING COMPRESSION uncompressed,
    support BIGINT NOT NULL USING COMPRESSION uncompressed,
    found BOOLEAN NOT NULL USING COMPRESSION uncompressed
);
CREATE TABLE model_associations (
    model_id INTEGER NOT NULL USING COMPRESSION uncompressed,
    id INTEGER NOT NULL USING COMPRESSION uncompressed,
    itemset_id INTEGER NOT NULL USING COMPRESSION uncompressed,
    body_id INTEGER NOT NULL USING COMPRESSION uncompressed,
    head_id INTEGER NOT NULL USING COMPRESSION uncompressed
);
