"""Fast, certified variable selection and regression for censored data."""

from . import datasets
from .outcomes import (
    competing_risks,
    doubly_censored,
    interval_censored,
    left_censored,
    right_censored,
)
lazy from ._batch.fit_many import fit_many
lazy from ._batch.stability import stability_selection, stable_set
lazy from ._batch.validation import validate

# scikit-learn and pandas take a second to import, so modules that need them load on first use.
lazy from ._estimators.buckley_james import BuckleyJamesBAR
lazy from ._estimators.competing_risks import CauseSpecific, FineGray
lazy from ._estimators.cox import CoxAdaptiveElasticNet, CoxElasticNet
lazy from ._evaluation.scorer import make_scorer, partial_likelihood_scorer
lazy from ._reporting.evaluation import Evaluation
lazy from ._reporting.report import Report
lazy from ._reporting.results_table import results_table
lazy from ._serialization.model_file import load
lazy from .matrices import genotypes, hstack

__version__ = "0.2.0"

__all__ = [
    "BuckleyJamesBAR",
    "CauseSpecific",
    "CoxAdaptiveElasticNet",
    "CoxElasticNet",
    "Evaluation",
    "FineGray",
    "Report",
    "competing_risks",
    "datasets",
    "doubly_censored",
    "fit_many",
    "genotypes",
    "hstack",
    "interval_censored",
    "left_censored",
    "load",
    "make_scorer",
    "partial_likelihood_scorer",
    "results_table",
    "right_censored",
    "stability_selection",
    "stable_set",
    "validate",
]
