"""The one facade. Each module here adds a group of verbs to it."""

from rulebase.api.associations import AssociationVerbs
from rulebase.api.classifying import ClassifyingVerbs
from rulebase.api.contents import ContentsVerbs
from rulebase.api.editing import EditingVerbs
from rulebase.api.evaluating import EvaluatingVerbs
from rulebase.api.exporting import ExportingVerbs
from rulebase.api.learning import LearningVerbs
from rulebase.api.loading import LoadingVerbs
from rulebase.api.reasoning import ReasoningVerbs
from rulebase.api.reporting import ReportingVerbs
from rulebase.api.tradeoff import TradeoffVerbs
from rulebase.api.versions import VersionVerbs


class Rulebase(
    LoadingVerbs,
    LearningVerbs,
    AssociationVerbs,
    ContentsVerbs,
    ClassifyingVerbs,
    ReasoningVerbs,
    ReportingVerbs,
    EvaluatingVerbs,
    TradeoffVerbs,
    EditingVerbs,
    VersionVerbs,
    ExportingVerbs,
):
    """A rulebase file and the verbs that work on it. Options are the command line's, with `_` for `-`."""
