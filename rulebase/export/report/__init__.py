"""One self-contained HTML page about a model, for someone who will never open a terminal."""

from rulebase.export.report.page import Findings, render

__all__ = ["Findings", "render"]
