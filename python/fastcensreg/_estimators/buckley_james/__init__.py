"""The accelerated failure time model, by Buckley-James imputation and broken adaptive ridge."""

from .estimator import BuckleyJamesBAR

__all__ = ["BuckleyJamesBAR"]
