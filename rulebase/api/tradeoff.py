"""Accuracy against size."""

from rulebase.api.base import Verbs


class TradeoffVerbs(Verbs):
    pass
