"""Exporting models."""

from rulebase.api.base import Verbs


class ExportingVerbs(Verbs):
    pass
