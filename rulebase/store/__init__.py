"""The rulebase file: its schema, locking, datasets and model versions."""
