"""Mining and using association rules."""

from rulebase.api.base import Verbs


class AssociationVerbs(Verbs):
    pass
