"""Competing-risks models, which wrap a Cox estimator."""

from .cause_specific import CauseSpecific
from .fine_gray import FineGray

__all__ = ["CauseSpecific", "FineGray"]
