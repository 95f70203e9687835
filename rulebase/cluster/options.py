"""Choosing Spark, and reaching it. Nothing here imports it until then."""

import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Any

from rulebase.errors import RulebaseError
from rulebase.options import build, option, take


@dataclass(frozen=True)
class Cluster:
    master: str | None = option(
        None, str, "With --engine spark: the cluster, as spark://host:7077. Default: Spark's own.", metavar="URL"
    )

    @classmethod
    def wanted(cls, source: Any, options: dict[str, Any]) -> "Cluster | None":
        """Takes its own options out of `options`. A Spark DataFrame implies the engine."""
        cluster = build(cls, take(cls, options), "spark")
        if is_spark_frame(source):
            if (options.get("engine") or "spark") != "spark" or cluster.master:
                raise RulebaseError("A Spark DataFrame is counted by its own session. Leave out engine and master.")
            options["engine"] = "spark"
        if options.get("engine") == "spark":
            return cluster
        if cluster.master:
            raise RulebaseError("--master belongs to --engine spark.")
        return None

    def frame(self, sources: Sequence[Any]) -> Any:
        if len(sources) == 1 and is_spark_frame(sources[0]):
            return sources[0]
        if not sources or not all(isinstance(source, str | os.PathLike) for source in sources):
            raise RulebaseError(
                "--engine spark reads Parquet where it lies. Give a file or folder, or a Spark DataFrame."
            )
        session = self.session()
        with spark_errors():
            return session.read.parquet(*map(os.fspath, sources))

    def session(self) -> Any:
        if not all(map(find_spec, ("pyspark", "pyarrow", "pandas", "sqlglot"))):
            raise RulebaseError('Spark needs Java and the `spark` extra: run `pip install ".[spark]"` in the checkout.')
        from pyspark.sql import SparkSession

        builder = SparkSession.builder.appName("rulebase").config("spark.ui.showConsoleProgress", "false")
        builder = builder.config("spark.log.level", "ERROR")
        if self.master:
            builder = builder.master(self.master)
        if (self.master or "").startswith("local") or not (self.master or os.environ.get("SPARK_HOME")):
            # One machine: its workers use this Python, and nothing listens beyond it.
            for name, value in (("PYSPARK_PYTHON", sys.executable), ("SPARK_LOCAL_IP", "127.0.0.1")):
                os.environ.setdefault(name, value)
            builder = builder.config("spark.driver.host", "127.0.0.1").config("spark.ui.enabled", "false")
        with spark_errors():
            return builder.getOrCreate()


def is_spark_frame(source: Any) -> bool:
    return type(source).__module__.startswith("pyspark.")


@contextmanager
def spark_errors() -> Iterator[None]:
    """Spark's own messages come with pages of Java stack."""
    try:
        yield
    except Exception as error:
        if not type(error).__module__.startswith(("pyspark", "py4j")):
            raise
        lines = [line.strip() for line in str(error).splitlines() if line.strip() and not line.startswith(("\t", " "))]
        raise RulebaseError(
            f"Spark failed, and nothing was changed: {lines[-1] if lines else type(error).__name__}"
        ) from error
