"""Tables of any size, with a class that follows a few noisy rules. The same size always gives the same rows."""

from pathlib import Path

import duckdb


def write_table(path: Path, rows: int, columns: int = 10, parts: bool = False, varied: bool = False) -> Path:
    """Parquet, with the class last. Every third input is a number; the others have ten skewed categories.

    In a `varied` table the numbers are unrounded, one column has 40,000 categories, and the noise grows with a number.
    """

    def uniform(column: int) -> str:
        return f"(hash(range * 1009 + {column}) % 1000000 / 1000000)"

    def cell(column: int) -> str:
        if column % 3 != 2:
            return f"'v' || floor({uniform(column)} ** 2 * {40_000 if varied and column == 7 else 10})::INT"
        return f"hash(range * 1009 + {column}) / 2 ** 64 * 100" if varied else f"round({uniform(column)} * 100, 1)"

    inputs = [f"{cell(column)} AS x{column}" for column in range(columns - 1)]
    flipped = "noise < x8 / 500" if varied else "noise < 0.05"
    truth = "(x0 = 'v0' AND x2 > 30) OR (x1 IN ('v1', 'v2') AND x5 < 60) OR (x3 = 'v0' AND x4 = 'v0')"
    select = f"""SELECT * EXCLUDE (noise), if(({truth}) != ({flipped}), 'yes', 'no') AS class
                 FROM (SELECT {", ".join(inputs)}, {uniform(1008)} AS noise FROM range({rows}))"""
    duckdb.execute(f"COPY ({select}) TO '{path}' (FORMAT parquet{', PER_THREAD_OUTPUT' if parts else ''})")
    return path
