"""Explicit cross-validation folds."""

import numpy as np


def make_splits(fold_labels):
    """Return the (train, test) row indices of each fold, in a form that `cv` accepts."""
    return [
        (np.flatnonzero(fold_labels != label), np.flatnonzero(fold_labels == label))
        for label in np.unique(fold_labels)
    ]
