"""The public result of an estimator's `report`."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
lazy from matplotlib.axes import Axes

from .._data.labels import Label
from .._data.messages import format_items
from .._data.parameters import allow_options
from .._data.penalties import FeatureGroups
from .._estimators.linear_estimator import LinearEstimator
from .._estimators.prediction import read_subjects
from .._estimators.row_arguments import RowArguments
from .._estimators.survival_function import build_survival_functions
from .._inference.analysis import RefitAnalysis
from .._inference.confounder_adjustment import AdjustedDiagnostics
from .._inference.diagnostics import Diagnostics
from .._inference.table_rows import build_coef_contrasts
from .._inference.wald import CONFIDENCE_LEVEL, Interval
from .._native import Job
from .bands import EffectBands, HazardBands
from .effect_scale import get_curve_label, get_effect_scale
from .model_tables import build_inference_table
from .page import Line, Page
from .page_text import (
    describe_confounders,
    describe_data,
    describe_joint_tests,
    describe_model,
    describe_violation,
)
from .term_summary import TermSummary, add_count_columns, summarize_terms
from .term_tests import GLOBAL_TEST_NAME, TestedTerm, build_test_table, find_tested_terms
lazy from .plots import report_plots

_CURVE_POINT_COUNT = 501


class Report:
    """The result of an estimator's ``report``. It prints as text, and is HTML in a notebook.

    It holds per-row values, such as the residuals.

    Attributes
    ----------
    table : pandas.DataFrame
        The table of ``inference``, with each level's ``reference`` and its counts of ``rows`` and
        ``events``. A numeric variable has the total counts.
    terms : pandas.DataFrame
        The joint test of each column of X, spline or named group: ``chi_square``, ``df`` and
        ``p_value``.
    confounders : dict
        For each forced-in column of X that unselected columns predict, a list of those columns. Its
        rows of ``table`` and ``terms``, and the survival curves, are adjusted for them.
    covariance : pandas.DataFrame
        The covariance matrix of the refitted coefficients, including splines' nonlinear terms.
    assumptions : pandas.DataFrame
        Score tests in the format of ``terms``, with the global test in the row ``overall``. They
        test proportional hazards for a Cox model, and homoscedasticity for `BuckleyJamesBAR`.

    Examples
    --------
    >>> X, y, _ = fcr.datasets.make_cox(400, 20)
    >>> report = fcr.CoxAdaptiveElasticNet().fit(X, y).report(X, y)
    >>> estimate, lower, upper = report.predict_survival(X[:2], [0.5, 1])
    >>> bool((lower < estimate).all())
    True
    """

    def __init__(
        self,
        analysis: RefitAnalysis,
        diagnostics: Diagnostics,
        adjusted: AdjustedDiagnostics | None,
        feature_groups: FeatureGroups,
        level: float,
    ) -> None:
        rows = analysis.rows
        inference = analysis.inference
        data = analysis.data
        table = build_inference_table(analysis, level)
        self._rows = rows
        self._columns = inference.columns
        self._is_adjusted_for_selection = inference.is_adjusted_for_selection
        self._diagnostics = diagnostics
        self._state = diagnostics.state
        self._level = level
        self._scale = get_effect_scale(self._state)
        self._effect_bands = EffectBands(inference)
        df = inference.variance.df
        self._hazard_bands = HazardBands(
            diagnostics, inference.columns, analysis.penalties.factors, df
        )
        self._adjusted_columns = None
        if adjusted is not None:
            self._adjusted_columns = adjusted.columns
            indices = np.arange(adjusted.diagnostics.state.linear.terms.column_count)
            self._hazard_bands = HazardBands(
                adjusted.diagnostics, indices, np.zeros(len(indices)), df
            )
        self._coef_names, self._coef_contrasts = self._find_refitted_coefs()

        # Everything that depends on `data` is extracted here, so that a report doesn't retain X.
        self._summaries = summarize_terms(table, rows, data, self._scale)
        self._data_description = describe_data(data, self._scale)
        row_index = data.covariates.row_index
        self._row_index = row_index if isinstance(row_index, pd.Index) else None
        self._event_times = data.outcome.lower[data.outcome.is_exact & (data.weights.values > 0)]

        self.confounders = analysis.get_confounder_labels()
        self.table = add_count_columns(table, self._summaries)
        covariance = self._coef_contrasts @ inference.refit.covariance @ self._coef_contrasts.T
        self.covariance = pd.DataFrame(covariance, self._coef_names, self._coef_names)
        terms = find_tested_terms(
            rows.term_set, inference.columns, feature_groups, analysis.penalties
        )
        self.terms = build_test_table(terms, inference.run_wald_test)
        self.assumptions = self._build_assumption_table(terms)

    def _find_refitted_coefs(self) -> tuple[pd.Index, np.ndarray]:
        """Return the names and contrasts of the coefficients that depend on a refitted column."""
        term_set, columns = self._rows.term_set, self._columns
        references = term_set.get_reference_columns()[: term_set.coef_count]
        is_refitted = np.isin(np.arange(term_set.coef_count), columns)
        is_refitted |= np.isin(references, columns)
        is_refitted[self._rows.get_redundant_columns()] = False
        coef_columns = np.flatnonzero(is_refitted)
        names = pd.Index(self._rows.get_names(coef_columns), name="variable")
        return names, build_coef_contrasts(term_set, coef_columns, columns)

    def _build_assumption_table(self, terms: list[TestedTerm]) -> pd.DataFrame:
        if terms:
            terms = [*terms, TestedTerm(GLOBAL_TEST_NAME, np.arange(len(self._columns)))]
        return build_test_table(terms, self._diagnostics.assumption_test.run_score_test)

    def residuals(self, kind: str = "martingale") -> pd.Series | pd.DataFrame:
        """Return the refit's residuals, with the index of X. They are 0 in a row of weight 0.

        Parameters
        ----------
        kind : {"martingale", "deviance", "schoenfeld", "dfbeta"}
            The last two are for Cox models, and have one column per variable. Schoenfeld residuals
            have one row per event, and are indexed and sorted by event time.

        Returns
        -------
        pandas.Series or pandas.DataFrame
        """
        allow_options(*self._diagnostics.residuals).check("kind", kind)
        values = self._diagnostics.residuals[kind]
        if kind == "dfbeta":
            return pd.DataFrame(values @ self._coef_contrasts.T, self._row_index, self._coef_names)
        if kind == "schoenfeld":
            order = np.argsort(self._event_times, kind="stable")
            times = pd.Index(self._event_times[order], name="time")
            names = self._rows.term_set.get_names(self._columns)
            return pd.DataFrame(values[order], times, pd.Index(names, name="variable"))
        return pd.Series(values, self._row_index, name=kind, copy=True)

    def predict_survival(
        self,
        X: Any,
        times: ArrayLike,
        level: float | None = None,
        strata: ArrayLike | None = None,
        offset: ArrayLike | None = None,
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return the refit's survival probabilities, with pointwise confidence limits.

        The limits are symmetric on the log-log scale, and are not adjusted for selection.

        Parameters
        ----------
        X, times, strata, offset
            As for the estimator's ``predict_survival``. X must also have the `confounders`.
        level : float, optional
            The confidence level; by default the report's.

        Returns
        -------
        estimate, lower, upper : ndarrays of shape (n_rows, n_times)
        """
        if level is None:
            level = self._level
        CONFIDENCE_LEVEL.check("level", level)
        if self._adjusted_columns is not None:
            X = self._adjusted_columns.compute_values(X)
        hazards = self._hazard_bands.compute_band(X, times, level, strata, offset)
        return np.exp(-hazards.estimate), np.exp(-hazards.upper), np.exp(-hazards.lower)

    def predict_incidence(
        self, X: Any, times: ArrayLike, **arguments: Any
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return 1 - `predict_survival`, which for `FineGray` is the cumulative incidence."""
        cause = self._state.training.cause
        if cause is not None and not cause.is_subdistribution:
            raise ValueError(
                f"The hazard of the cause {cause.label!r} alone doesn't determine its cumulative "
                "incidence. Call predict_incidence on the CauseSpecific model."
            )
        estimate, lower, upper = self.predict_survival(X, times, **arguments)
        return 1 - estimate, 1 - upper, 1 - lower

    def _get_lines(self) -> list[Line]:
        return [*summary.lines for summary in self._summaries]

    def _build_page(self) -> Page:
        title = describe_model(self._state, len(self._coef_names), self._rows.term_set.coef_count)
        footer = describe_joint_tests(self.terms)
        if self._rows.splines:
            footer.append("A spline's p-value tests its entire curve, not the contrast shown.")
        if self._is_adjusted_for_selection:
            footer.append("Intervals and p-values are adjusted for selection.")
        footer += describe_confounders(self.confounders)
        footer += describe_violation(
            self._diagnostics.assumption_test.assumption,
            self.assumptions,
            self._state.is_subdistribution,
        )
        header = [title, self._data_description]
        return Page(header, self._get_lines(), self._scale.name, self._level, footer)

    def __repr__(self) -> str:
        return self._build_page().render_text()

    def _repr_html_(self) -> str:
        return self._build_page().render_html()

    def plot_forest(self, ax: Axes | None = None) -> Axes:
        """Plot each row of the printed table, with its confidence interval."""
        return report_plots.plot_forest(self._get_lines(), self._scale, self._level, ax)

    def plot_effect(self, name: Label, ax: Axes | None = None) -> Axes:
        """Plot the effect of one column of X: relative to its median, or by level.

        A curve spans the column's range in the report's rows, and a rug marks their values. A
        spline's confidence band is pointwise, and is not adjusted for selection.
        """
        summary = self._find_summary(name)
        if summary.observed is None:
            return report_plots.plot_forest(summary.lines, self._scale, self._level, ax)
        median, rug = summary.observed
        x = np.union1d(np.linspace(rug[0], rug[-1], _CURVE_POINT_COUNT), median)
        band = self._effect_bands.compute_band(summary.rows[0], x, median, self._level)
        return report_plots.plot_effect(x, band, summary.term.label, median, rug, self._scale, ax)

    def _find_summary(self, name: Label) -> TermSummary:
        """Return the first term of the source column with this label or, failing that, index."""
        source_by_label = {summary.term.label: summary.term.source for summary in self._summaries}
        source = source_by_label.get(name, name)
        for summary in self._summaries:
            if summary.term.source == source:
                return summary
        labels = format_items(list(source_by_label)) or "none"
        raise ValueError(f"name={name!r} is not in the model, whose columns are: {labels}.")

    def plot_survival(
        self,
        X: Any,
        strata: ArrayLike | None = None,
        offset: ArrayLike | None = None,
        ax: Axes | None = None,
    ) -> Axes:
        """Plot survival (for `FineGray`, incidence) with confidence bands, for up to ten rows."""
        state = self._state
        curves = build_survival_functions(state, read_subjects(state, X, strata, offset, None))
        times = report_plots.build_band_times(curves)
        predict = self.predict_incidence if state.is_subdistribution else self.predict_survival
        bands = Interval(*predict(X, times, strata=strata, offset=offset))
        labels = X.index if isinstance(X, pd.DataFrame) else range(len(curves))
        y_label = get_curve_label(state).removeprefix("1 - ")
        return report_plots.plot_bands(times, bands, labels, y_label, ax)


class ReportsByCause(dict[Label, Report]):
    """The result of `CauseSpecific.report`. It prints as its reports."""

    def __repr__(self) -> str:
        return "\n\n".join(map(repr, self.values()))

    def _repr_html_(self) -> str:
        return "".join(report._repr_html_() for report in self.values())


def build_report(
    estimator: LinearEstimator,
    X: Any,
    y: np.ndarray,
    arguments: RowArguments,
    level: float,
    held_out: bool,
) -> Report:
    CONFIDENCE_LEVEL.check("level", level)
    with Job(estimator.n_jobs, estimator.progress) as job:
        analysis = RefitAnalysis(estimator, X, y, arguments, held_out, job)
        diagnostics = analysis.compute_diagnostics(job)
        adjusted = analysis.compute_adjusted_diagnostics(job)
        return Report(analysis, diagnostics, adjusted, estimator.feature_groups, level)
