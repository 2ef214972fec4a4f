"""The steps from a fitted estimator and its data to the inference on its refit."""

from copy import replace
from typing import Any, Protocol

import numpy as np

from .._data.censoring import apply_censoring_model, group_split_rows
from .._data.checks.alleles import check_alleles
from .._data.checks.recurrent_events import check_recurrent_events
from .._data.covariates import PreprocessingOptions
from .._data.dataset import Dataset, read_dataset
from .._data.labels import Label
from .._data.parameters import BOOLEAN
from .._estimators.buckley_james import BuckleyJamesBAR
from .._estimators.cox.base import CoxEstimator
from .._estimators.linear_estimator import LinearEstimator
from .._estimators.linear_model import LinearModel
from .._estimators.row_arguments import RowArguments, check_row_arguments
from .._native import Job
from .buckley_james import BuckleyJamesRefitter
from .confounder_adjustment import (
    AdjustedColumns,
    AdjustedDiagnostics,
    ConfounderAdjustedInference,
    Inference,
    build_adjusted_covariates,
    build_adjusted_model,
)
from .confounders import ConfounderScores, select_confounders
from .cox import CoxRefitter
from .diagnostics import Diagnostics
from .intervals import RefitInference
from .refit import Refit, find_refit_columns
from .selection_adjustment import Selection, describe_selection
from .small_sample import check_cluster_count
from .table_rows import TableRows


class Refitter(Protocol):
    """One family's unpenalised fit of some model columns."""

    refit: Refit

    def compute_diagnostics(self, linear: LinearModel, job: Job) -> Diagnostics:
        """`linear` has the refitted coefficients."""


def refit_columns(
    estimator: LinearEstimator, data: Dataset, columns: np.ndarray, job: Job
) -> Refitter:
    if isinstance(estimator, CoxEstimator):
        return CoxRefitter(estimator, data, columns, job)
    if isinstance(estimator, BuckleyJamesBAR):
        return BuckleyJamesRefitter(estimator, data, columns, job)
    raise NotImplementedError(f"{type(estimator).__name__} has no unpenalised refit.")


class RefitAnalysis:
    """The refit of an estimator's selected columns on these rows, and the inference from it."""

    def __init__(
        self,
        estimator: LinearEstimator,
        X: Any,
        y: np.ndarray,
        arguments: RowArguments,
        held_out: bool,
        job: Job,
    ) -> None:
        BOOLEAN.check("held_out", held_out)
        self.state = estimator._get_state()
        terms = self.state.linear.terms.unpack_labels()
        effects = self.state.linear.compute_effects()
        self.rows = TableRows(replace(self.state.linear, terms=terms))
        self.data = self._read_data(X, y, arguments, estimator.weight_type, effects, job)

        columns = find_refit_columns(self.rows, effects)
        self._refitter = refit_columns(estimator, self.data, columns, job)
        self.penalties = estimator._read_penalties(terms)
        self._is_candidate = self.penalties.is_candidate & (self.data.covariates.scale > 0)
        selection = self._describe_selection(estimator, columns, effects, held_out)
        inference = RefitInference(self._refitter.refit, columns, selection)
        self.inference: Inference = inference

        is_forced = self.penalties.factors == 0
        self.scores = select_confounders(self.data, columns, is_forced, self._is_candidate, job)
        if self.scores is not None:
            adjusted = self._refit_with_scores(estimator, self.scores, selection, job)
            is_confounded = np.isin(terms.get_sources(), list(self.scores.confounders))
            self.inference = ConfounderAdjustedInference(inference, adjusted, is_confounded)

    def _refit_with_scores(
        self,
        estimator: LinearEstimator,
        scores: ConfounderScores,
        selection: Selection,
        job: Job,
    ) -> RefitInference:
        columns = self.inference.columns
        covariates = build_adjusted_covariates(self.data.covariates, columns, scores, job)
        indices = np.arange(covariates.terms.column_count)
        self._adjusted_covariates = covariates
        data = replace(self.data, covariates=covariates)
        self._adjusted_refitter = refit_columns(estimator, data, indices, job)
        job.warnings[:] = {str(warning): warning for warning in job.warnings}.values()

        # The scores are numbered after all model columns, so no row of a table refers to them.
        score_count = len(scores.scores)
        columns = np.append(columns, self.rows.term_set.column_count + np.arange(score_count))
        refit = self._adjusted_refitter.refit
        refit = refit._replace(non_identifiable=columns[refit.non_identifiable].tolist())
        return RefitInference(refit, columns, selection.append_unselected(score_count))

    def _describe_selection(
        self, estimator: LinearEstimator, columns: np.ndarray, effects: np.ndarray, held_out: bool
    ) -> Selection:
        is_candidate = self._is_candidate & (estimator._has_selection_penalty() and not held_out)
        _, event_count = self.data.count_rows_and_events()
        criterion = getattr(estimator, "criterion_", estimator.criterion)
        return describe_selection(
            self.rows.term_set,
            columns,
            is_candidate,
            effects,
            self.penalties.groups,
            criterion,
            event_count,
        )

    def _read_data(
        self,
        X: Any,
        y: np.ndarray,
        arguments: RowArguments,
        weight_type: str | None,
        effects: np.ndarray,
        job: Job,
    ) -> Dataset:
        """Preprocess the rows with the terms and the means of the training data."""
        check_row_arguments(self.state, arguments._asdict())
        linear = self.state.linear
        cause = self.state.training.cause
        is_used = linear.terms.get_source_mask(np.flatnonzero(effects))
        options = PreprocessingOptions(
            weight_type=weight_type,
            missing="impute" if linear.imputes else "error",
            allows_causes=cause is not None,
            fitted_terms=self.rows.term_set,
            fitted_means=np.where(
                is_used[linear.terms.get_sources()], linear.means.to_dense(), np.nan
            ),
        )
        data = read_dataset(X, y, job, options, **arguments._asdict()).select_cause(cause)
        if linear.alleles:
            check_alleles(data.covariates.get_alleles(is_used).items(), linear.alleles)
        check_recurrent_events(data)
        data = group_split_rows(apply_censoring_model(data, job))
        if data.groups is None:
            data.weights.check_unambiguous("a standard error")
        else:
            check_cluster_count(data.weights, data.groups)
        return data

    def get_confounder_labels(self) -> dict[Label, list[Label]]:
        """Return the confounders of each forced-in column of X that has any."""
        if self.scores is None:
            return {}
        terms = self.rows.term_set
        sources = terms.get_sources()
        labels = terms.get_labels(np.array(list(self.scores.confounders)))
        return {
            label: list(dict.fromkeys(terms.get_labels(sources[columns])))
            for label, columns in zip(labels, self.scores.confounders.values(), strict=True)
        }

    def compute_diagnostics(self, job: Job) -> Diagnostics:
        linear = self.state.linear.replace_effects(
            self.inference.columns, self._refitter.refit.coef, self.penalties.factors
        )
        return self._refitter.compute_diagnostics(linear, job)

    def compute_adjusted_diagnostics(self, job: Job) -> AdjustedDiagnostics | None:
        """Return those of the refit with the confounder scores, if there is one."""
        if self.scores is None:
            return None
        refitter = self._adjusted_refitter
        model = build_adjusted_model(self._adjusted_covariates, refitter.refit.coef)
        columns = AdjustedColumns.from_covariates(
            self.state.linear,
            self.data.covariates,
            self.inference.columns,
            self.scores,
            self.penalties.factors,
        )
        return AdjustedDiagnostics(refitter.compute_diagnostics(model, job), columns)
