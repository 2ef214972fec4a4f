"""The estimators, their fitted state and their predictions.

An estimator holds its parameters and, once fitted, one immutable `FittedState`. `fitting` builds
that state, and `prediction` and `scoring` read it. Inference, reports, evaluation and saving are
layers above this package, which the estimators' methods import lazily.
"""
