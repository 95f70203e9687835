"""Writing and changing rules by hand."""

from rulebase.api.base import Verbs


class EditingVerbs(Verbs):
    pass
