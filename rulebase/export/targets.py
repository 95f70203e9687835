"""The names of the export targets. It stays light, since the shell imports it for completion."""

TARGETS = ("rules", "clips", "prolog", "sql", "python", "pmml", "dmn", "json")
