"""The Cox estimators."""

from .adaptive import CoxAdaptiveElasticNet
from .elastic_net import CoxElasticNet

__all__ = ["CoxAdaptiveElasticNet", "CoxElasticNet"]
