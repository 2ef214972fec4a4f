"""The base class of all estimators: the linear ones, and the competing-risks wrappers."""

import copy
import os
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar, NoReturn, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError
from sklearn.utils import Tags

from .._data.dataset import Dataset, read_dataset
from .._data.labels import Label
from .._native import Job
from . import fitting
from .fit_warnings import warn_if_empty
from .library_patches import patch_imported_libraries
from .row_arguments import RowArguments
lazy from .._evaluation.measures import evaluate_model
lazy from .._reporting.evaluation import Evaluation
lazy from .._serialization.model_file import save_model
lazy from .linear_estimator import LinearEstimator


class SurvivalEstimator(BaseEstimator, ABC):
    """An estimator that fits one linear model, or one for each cause."""

    # With metadata routing, these are requested by default: a score without them would be wrong.
    __metadata_request__fit: ClassVar = dict.fromkeys(
        ["sample_weight", "groups", "strata", "offset"], True
    )
    __metadata_request__score: ClassVar = dict.fromkeys(["sample_weight", "strata", "offset"], True)

    penalty = "l1"  # makes SelectFromModel keep every selected column

    @property
    @abstractmethod
    def _linear_estimator(self) -> LinearEstimator:
        """The estimator whose parameters control the fit: this one, or the one that it wraps."""

    @abstractmethod
    def _check_parameters(self, will_fit: bool = True) -> None:
        """Without `will_fit`, accept every value that a saved model can have."""

    @abstractmethod
    def _build_fit_inputs(self, data: Dataset, job: Job) -> list[fitting.FitInput]: ...

    @abstractmethod
    def _get_fitted_estimators(self) -> list[LinearEstimator]:
        """Return the estimators that hold the fitted states, or raise NotFittedError."""

    @abstractmethod
    def _set_fitted_estimators(self, estimators: list[LinearEstimator]) -> None: ...

    @abstractmethod
    def __sklearn_is_fitted__(self) -> bool: ...

    @abstractmethod
    def score(
        self,
        X: Any,
        y: np.ndarray,
        sample_weight: ArrayLike | None = None,
        strata: ArrayLike | None = None,
        offset: ArrayLike | None = None,
    ) -> float: ...

    def __sklearn_tags__(self) -> Tags:
        patch_imported_libraries()
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        tags.input_tags.sparse = True
        # scikit-learn reads the tags before `fit` has checked the type of a wrapped estimator.
        tags.input_tags.allow_nan = getattr(self._linear_estimator, "missing", "error") != "error"
        return tags

    def __setstate__(self, state: dict[str, Any]) -> None:
        patch_imported_libraries()
        super().__setstate__(state)

    def _complete_fit_inputs(
        self, inputs: list[fitting.FitInput], job: Job
    ) -> list[fitting.FitInput]:
        """Add what needs a pass over X, which the inputs of a batch can then share."""
        return inputs

    def _copy_estimator(self) -> Self:
        """Return a copy that can be fitted independently, at a tenth of the cost of `clone`."""
        return copy.copy(self)

    def _raise_not_fitted(self) -> NoReturn:
        raise NotFittedError(f"This {type(self).__name__} is not fitted yet. Call fit first.")

    def fit(
        self,
        X: Any,
        y: np.ndarray,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
        strata: ArrayLike | None = None,
        offset: ArrayLike | None = None,
    ) -> Self:
        """Fit the model, and select ``alpha`` unless it is a single number.

        Parameters
        ----------
        X : matrix or frame of shape (n_rows, n_features)
            NumPy (any order, float32, memory-mapped), SciPy sparse, any frame that narwhals reads,
            `genotypes` or `hstack`. A frame's text and categorical columns are coded as contrasts
            with their first level.
        y : structured array of shape (n_rows,)
            From `right_censored` or another outcome constructor, or from scikit-survival.
        sample_weight : array-like of shape (n_rows,), optional
            Non-negative weights of the type `weight_type`. A row of weight 0 is excluded.
        groups : array-like of shape (n_rows,), optional
            Each row's subject or cluster, which cross-validation keeps in one fold.
        strata : array-like of shape (n_rows,), optional
            Cox only. Each stratum has its own baseline hazard.
        offset : array-like of shape (n_rows,), optional
            Cox only. Added to the linear predictor.

        Returns
        -------
        self
        """
        patch_imported_libraries()
        self._check_parameters()
        linear = self._linear_estimator
        linear._curves_type.check_strata_and_offset(strata, offset)
        arguments = RowArguments(sample_weight, groups, strata, offset)
        with Job(linear.n_jobs, linear.progress) as job:
            options = fitting.get_preprocessing_options(self)
            data = read_dataset(X, y, job, options, **arguments._asdict())
            task = fitting.build_fit_task(self, data, job)
            [results] = fitting.solve_fit_tasks([task], job)
            fitting.store_fit_results(task, results, job)
            for estimator in self._get_fitted_estimators():
                warn_if_empty(estimator, job)
        return self

    def evaluate(
        self,
        X: Any,
        y: np.ndarray,
        times: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
        strata: ArrayLike | None = None,
        offset: ArrayLike | None = None,
        level: float = 0.95,
        censoring: str | Sequence[Label] = "auto",
        extrapolate: str | None = None,
    ) -> Evaluation:
        """Measure the model's discrimination and calibration on held-out rows.

        Parameters
        ----------
        X, y, sample_weight, groups, strata, offset
            As for `fit`. `strata` and `offset` are required if the model was fitted with them.
        times : float or array-like, optional
            The horizons at which the predicted risks are evaluated.
        level : float, default=0.95
            The confidence level of the intervals.
        censoring : {"auto", "marginal"} or list of columns, default="auto"
            The groups within which the censoring distribution is estimated. "auto" uses the
            strata, and risk groups of a Cox model of the censoring times if these depend on X.
            "marginal" is one Kaplan-Meier estimate. A list gives a group for each combination of
            those columns' values, within strata.
        extrapolate : {"hazard", "level"}, optional
            As for `predict_survival`, if these rows are followed for longer than those of `fit`.

        Returns
        -------
        Evaluation
        """
        arguments = RowArguments(sample_weight, groups, strata, offset)
        return Evaluation(
            evaluate_model(self, X, y, times, arguments, level, censoring, extrapolate)
        )

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the fitted model to a file that `load` reads in this and every later version.

        Parameters
        ----------
        path : str or path-like
            It is replaced atomically, so a reader sees either the old file or the new one.
        """
        save_model(self, path)
