"""A model's history."""

from rulebase.api.base import Verbs


class VersionVerbs(Verbs):
    pass
