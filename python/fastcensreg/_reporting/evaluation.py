"""The public result of `validate` and `evaluate`."""

import numpy as np
import pandas as pd
lazy from matplotlib.axes import Axes

from .._data.labels import Label, find_label
from .._data.messages import format_items
from .._evaluation.calibration import compute_calibration_table
from .._evaluation.measures import EvaluationResult
from .._evaluation.sample import HeldOutSample
from .page import NO_MATHJAX_CLASSES
lazy from .plots import report_plots


class Evaluation:
    """The result of `validate`, or of an estimator's ``evaluate``. It prints as its table.

    Attributes
    ----------
    table : pandas.DataFrame
        ``time``, ``estimate`` and the confidence limits ``lower`` and ``upper``, indexed by
        measure: ``concordance``, ``uno_concordance`` (truncated at the last time) and
        ``calibration_slope``; and at each time ``auc``, ``brier`` and ``observed_expected``. For
        `CauseSpecific` it also has the column ``cause``.

    Examples
    --------
    >>> X, y, _ = fcr.datasets.make_cox(600, 20)
    >>> model = fcr.CoxAdaptiveElasticNet().fit(X[:300], y[:300])
    >>> model.evaluate(X[300:], y[300:], times=[0.5]).table.shape
    (6, 4)
    """

    def __init__(self, result: EvaluationResult) -> None:
        self._result = result
        self.table = result.table

    def calibration(self, time: float, cause: Label = None) -> pd.DataFrame:
        """Return the predicted and the observed risk, in quantile groups of the predicted risk.

        Parameters
        ----------
        time : float
            One of the evaluated ``times``.
        cause : label, optional
            Required for `CauseSpecific`.

        Returns
        -------
        pandas.DataFrame
            One row per group: ``predicted``, ``observed``, and the latter's confidence limits
            ``lower`` and ``upper``: on the logit scale, or exact binomial limits at 0 and 1.
        """
        time_index = self._find_time_index(time)
        return compute_calibration_table(self._get_sample(cause), time, time_index)

    def _find_time_index(self, time: float) -> int:
        times = self._result.times
        is_match = np.isclose(times, time, rtol=1e-9, atol=0)
        if not is_match.any():
            raise ValueError(f"time is {time!r}, but the evaluated times are {times.tolist()}.")
        return int(is_match.argmax())

    def _get_sample(self, cause: Label) -> HeldOutSample:
        causes = list(self._result.samples)
        index = 0 if cause is None and len(causes) == 1 else find_label(cause, causes)
        if index is None:
            raise ValueError(
                f"cause is {cause!r}, but the evaluated causes are {format_items(causes)}."
            )
        return self._result.samples[causes[index]]

    def plot_calibration(self, time: float, cause: Label = None, ax: Axes | None = None) -> Axes:
        """Plot `calibration`, which takes the same arguments, with the identity line."""
        table = self.calibration(time, cause)
        return report_plots.plot_calibration(table, time, self._result.level, ax)

    def __repr__(self) -> str:
        return self.table.to_string(na_rep="", float_format="{:.4g}".format)

    def _repr_html_(self) -> str:
        return self.table.to_html(
            na_rep="", float_format="{:.4g}".format, classes=NO_MATHJAX_CLASSES
        )
