"""Tables of any size, with a class that follows a few noisy rules. The same size always gives the same rows."""

from pathlib import Path

import duckdb


def write_table(path: Path, rows: int, columns: int = 10, parts: bool = False) -> Path:
    """Parquet, with the class last. Every third input is a number; the others have ten skewed categories."""

    def uniform(column: int) -> str:
        return f"(hash(range * 1009 + {column}) % 1000000 / 1000000)"

    inputs = [
        f"round({uniform(i)} * 100, 1) AS x{i}" if i % 3 == 2 else f"'v' || floor({uniform(i)} ** 2 * 10)::INT AS x{i}"
        for i in range(columns - 1)
    ]
    truth = "(x0 = 'v0' AND x2 > 30) OR (x1 IN ('v1', 'v2') AND x5 < 60) OR (x3 = 'v0' AND x4 = 'v0')"
    select = f"""SELECT * EXCLUDE (noise), if(({truth}) != (noise < 0.05), 'yes', 'no') AS class
                 FROM (SELECT {", ".join(inputs)}, {uniform(1008)} AS noise FROM range({rows}))"""
    duckdb.execute(f"COPY ({select}) TO '{path}' (FORMAT parquet{', PER_THREAD_OUTPUT' if parts else ''})")
    return path
