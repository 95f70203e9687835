"""The export targets, each with the ending of its files. It stays light, since the shell imports it for completion."""

TARGETS = {
    "rules": ".rules",
    "clips": ".clp",
    "prolog": ".pl",
    "sql": ".sql",
    "python": ".py",
    "pmml": ".pmml",
    "dmn": ".dmn",
    "json": ".json",
}
