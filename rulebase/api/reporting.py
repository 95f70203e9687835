"""The HTML report."""

from rulebase.api.base import Verbs


class ReportingVerbs(Verbs):
    pass
