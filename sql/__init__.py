"""The SQL statements, a file per job."""
