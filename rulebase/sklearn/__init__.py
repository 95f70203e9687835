"""Any of rulebase's algorithms as a scikit-learn classifier."""

from rulebase.sklearn.checks import expected_failed_checks
from rulebase.sklearn.classifier import EstimatorError, RuleClassifier

__all__ = ["EstimatorError", "RuleClassifier", "expected_failed_checks"]
