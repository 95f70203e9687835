-- Whatever would run a stranger's SQL when we read or write our own tables, and so could reach local files.
SELECT view_name FROM system.main.duckdb_views() WHERE database_name = 'kb'
UNION ALL
SELECT table_name FROM system.main.duckdb_triggers() WHERE database_name = 'kb'
UNION ALL
SELECT table_name FROM system.main.duckdb_indexes() WHERE database_name = 'kb' AND contains(expressions, '(')
UNION ALL
SELECT table_name FROM system.main.duckdb_tables()
WHERE database_name = 'kb'
  AND regexp_matches(regexp_replace(sql, '''[^'']*''|"[^"]*"', '', 'g'), '\b(GENERATED ALWAYS|DEFAULT ?\(|CHECK ?\()')
