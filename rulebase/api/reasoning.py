"""Explaining, consulting and checking."""

from rulebase.api.base import Verbs


class ReasoningVerbs(Verbs):
    pass
