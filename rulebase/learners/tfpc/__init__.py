"""TFPC: Coenen (2004), "The LUCS-KDD TFPC classification association rule mining algorithm".

Its hill climbing is from Coenen and Leng (2007), "The effect of threshold values on association rule based
classification accuracy".
"""

from dataclasses import dataclass
from decimal import Decimal

from rulebase.counting.discretise import Discretisation
from rulebase.counting.thresholds import SearchLimits, Thresholds
from rulebase.errors import RulebaseError
from rulebase.learners.tfpc.climb import Position
from rulebase.learners.training import Training
from rulebase.model.model import Model
from rulebase.options import option, switch

DEFAULT_SUPPORT, DEFAULT_CONFIDENCE = "0.01", "0.5"
DEFAULT_LENGTH = 6


@dataclass(frozen=True)
class Options(Discretisation, SearchLimits, Thresholds):
    """By default, rules of up to 6 items, at thresholds tuned from a support of 1% and a confidence of 50%."""

    tune: bool = option(False, switch, "Climb from the given thresholds to better ones. The default if none is given.")

    @property
    def tunes(self) -> bool:
        return self.tune or (self.min_support is None and self.min_count is None and self.min_confidence is None)

    @property
    def length(self) -> int:
        return self.max_length or DEFAULT_LENGTH

    def position(self, rows: int) -> Position:
        """The thresholds as shares, on a number of training rows."""
        return Position(Decimal(self.min_count) / rows, self._confidence) if self.min_count else self.start()

    @property
    def _confidence(self) -> Decimal:
        return self.confidence(DEFAULT_CONFIDENCE)

    def start(self) -> Position:
        if self.min_count is not None:
            raise RulebaseError("A climb moves by shares of the rows. Give --min-support in place of --min-count.")
        support = Decimal(DEFAULT_SUPPORT) if self.min_support is None else self.min_support
        return Position(support, self._confidence)


def fit(training: Training, options: Options) -> Model:
    from rulebase.learners.tfpc.learning import learn

    return learn(training, options)
