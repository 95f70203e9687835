"""An embedded rule engine and expert-system shell, backed by DuckDB."""
