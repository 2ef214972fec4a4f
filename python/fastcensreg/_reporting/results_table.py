"""The results of a batch of fits, as one table."""

from collections.abc import Hashable, Iterable, Mapping
from typing import Any, NamedTuple

import pandas as pd

from .._data.labels import Label
from .._estimators.base import SurvivalEstimator
from .._estimators.linear_estimator import LinearEstimator
from .._inference.table_rows import TableRows
from .effect_scale import get_effect_scale

type _Fit = SurvivalEstimator | Exception


class _Record(NamedTuple):
    """The field names are the table's column names."""

    outcome: Hashable
    variable: str | None = None
    coef: float | None = None
    ratio: float | None = None
    rows: int | None = None
    events: int | None = None
    status: str = "ok"
    cause: Label = None


def results_table(models: Mapping[Any, _Fit] | Iterable[_Fit]) -> pd.DataFrame:
    """Return the selected variables of every fit, one per row.

    Parameters
    ----------
    models : dict or list
        The result of `fit_many`.

    Returns
    -------
    pandas.DataFrame
        ``outcome`` (its name or index), ``variable``, ``coef``, ``ratio`` (the hazard ratio or time
        ratio), ``rows``, ``events`` and ``status``; and for competing risks, ``cause``. The status
        is "ok" or "not converged". A fit with no variables has a single row, whose status may also
        be "empty", or "failed: " and the error.

    Examples
    --------
    >>> X, y, _ = fcr.datasets.make_cox(300, 20)
    >>> models = fcr.fit_many(fcr.CoxAdaptiveElasticNet(), X, {"death": y})
    >>> fcr.results_table(models).loc[0, ["outcome", "rows", "status"]].tolist()
    ['death', np.int64(300), 'ok']
    """
    named_fits = models.items() if isinstance(models, Mapping) else enumerate(models)
    records = [*_build_fit_records(name, fit) for name, fit in named_fits]
    table = pd.DataFrame(records, columns=_Record._fields)
    table = table.astype({"coef": float, "ratio": float, "rows": "Int64", "events": "Int64"})
    return table if table["cause"].notna().any() else table.drop(columns="cause")


def _build_fit_records(outcome: Hashable, fit: _Fit) -> list[_Record]:
    if isinstance(fit, Exception):
        return [_Record(outcome, status=f"failed: {type(fit).__name__}: {fit}")]
    if not isinstance(fit, SurvivalEstimator):
        raise TypeError(
            f"models must be the result of fit_many, but its entry {outcome!r} is {fit!r}."
        )
    return [*_build_model_records(outcome, model) for model in fit._get_fitted_estimators()]


def _build_model_records(outcome: Hashable, model: LinearEstimator) -> list[_Record]:
    state = model._get_state()
    rows = TableRows(state.linear)
    coefs = rows.compute_values().tolist()
    scale = get_effect_scale(state)
    ratios = scale.convert_coef(coefs).tolist() if scale.is_ratio else [None] * len(coefs)
    variables = list(zip(rows.get_names(), coefs, ratios, strict=True))
    status = "ok" if variables else "empty"
    if not model.converged_:
        status = "not converged"
    cause = None if state.training.cause is None else state.training.cause.label
    return [
        _Record(outcome, name, coef, ratio, model.n_rows_, model.n_events_, status, cause)
        for name, coef, ratio in variables or [(None, None, None)]
    ]
