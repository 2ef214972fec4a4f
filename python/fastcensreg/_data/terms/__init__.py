"""The third stage of X: the terms of the model, which map source columns to model columns."""

from .base import LinearTerm, NumericSource, SpecialTerm, Term
from .categorical import CategoricalTerm
from .missing_indicator import MissingIndicatorTerm
from .spline import SplineTerm
from .term_set import TermSet

__all__ = [
    "CategoricalTerm",
    "LinearTerm",
    "MissingIndicatorTerm",
    "NumericSource",
    "SpecialTerm",
    "SplineTerm",
    "Term",
    "TermSet",
]
