"""The base class of the competing-risks estimators."""

from abc import abstractmethod
from typing import Any, ClassVar

import numpy as np

from ..._data.censoring import link_split_rows
from ..._data.dataset import Dataset
from ..._data.labels import Label
from ..._data.outcome import Cause
from ..._native import Job
from ..base import SurvivalEstimator
from ..cox.base import CoxEstimator
from ..fitting import FitInput
from ..linear_estimator import LinearEstimator


class CompetingRisksEstimator(SurvivalEstimator):
    """Holds a fitted copy of `estimator` for each of its causes."""

    # The attributes that are read from the first fitted copy.
    _forwarded_names: ClassVar[tuple[str, ...]] = (
        "coef_names_",
        "feature_names_in_",
        "n_features_in_",
        "strata_",
    )
    _estimators_: list[LinearEstimator]

    estimator: CoxEstimator

    @abstractmethod
    def _select_causes(self, labels: list[Label]) -> list[Cause]:
        """Return the causes to fit, given the labels of those in y."""

    @property
    def _linear_estimator(self) -> CoxEstimator:
        return self.estimator

    def _check_parameters(self, will_fit: bool = True) -> None:
        if not isinstance(self.estimator, CoxEstimator):
            raise TypeError(
                f"The estimator of {type(self).__name__} must be a CoxAdaptiveElasticNet() or a "
                f"CoxElasticNet(), not {self.estimator!r}."
            )
        self.estimator._check_parameters(will_fit)

    def _build_fit_inputs(self, data: Dataset, job: Job) -> list[FitInput]:
        inputs = []
        for cause in self._select_causes(data.outcome.get_cause_labels()):
            estimator = self.estimator._copy_estimator()
            cause_data = data.select_cause(cause)
            if cause_data.outcome.has_any_competing_event:
                cause_data = link_split_rows(cause_data, job)
            try:
                inputs.append(estimator._build_fit_input(cause_data, job))
            except ValueError as error:
                raise ValueError(f"For the cause {cause.label!r}: {error}") from None
        return inputs

    def _get_fitted_estimators(self) -> list[LinearEstimator]:
        if not self.__sklearn_is_fitted__():
            self._raise_not_fitted()
        return self._estimators_

    def _set_fitted_estimators(self, estimators: list[LinearEstimator]) -> None:
        self._estimators_ = estimators

    def __sklearn_is_fitted__(self) -> bool:
        return "_estimators_" in vars(self)

    def __getattr__(self, name: str) -> Any:
        # Python also calls this after a property has raised NotFittedError, an AttributeError.
        if hasattr(type(self), name):
            self._get_fitted_estimators()
        if name not in self._forwarded_names:
            raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")
        return getattr(self._get_fitted_estimators()[0], name)

    def __dir__(self) -> list[str]:
        forwarded_names = self._forwarded_names if self.__sklearn_is_fitted__() else ()
        return [*super().__dir__(), *forwarded_names]

    @property
    def used_features_(self) -> list[Label]:
        """The names of the columns of X that prediction needs."""
        models = [estimator._get_state().linear for estimator in self._get_fitted_estimators()]
        sources = np.concatenate([model.predictor.schema.positions for model in models])
        return models[0].terms.get_labels(np.unique(sources))

    @property
    def feature_importances_(self) -> np.ndarray:
        """For each column of X, its largest absolute effect per standard deviation on any cause."""
        estimators = self._get_fitted_estimators()
        return np.max([estimator.feature_importances_ for estimator in estimators], axis=0)
