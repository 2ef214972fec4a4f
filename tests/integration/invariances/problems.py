"""Seeded problems with random combinations of options."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

import fastcensreg as fcr

ESTIMATOR_NAMES = (
    "CoxAdaptiveElasticNet",
    "CoxElasticNet",
    "BuckleyJamesBAR",
    "FineGray",
    "CauseSpecific",
)
COMPETING_RISKS_NAMES = ("FineGray", "CauseSpecific")
NUMERIC_COLUMNS = [f"x{j}" for j in range(7)]
ROW_ARGUMENTS = ("sample_weight", "groups", "strata", "offset")
ROW_COUNT = 200
FOLD_COUNT = 4


@dataclass(frozen=True)
class Options:
    seed: int
    estimator: str
    linear_estimator: str
    criterion: str
    ties: str
    missing: str
    weight_type: str | None
    feature_groups: str | None
    has_splines: bool
    has_forced_column: bool
    has_groups: bool
    has_strata: bool
    has_offset: bool
    has_start_times: bool
    has_tied_times: bool
    has_explicit_folds: bool
    has_categorical: bool = True
    is_penalized: bool = True
    has_horizon: bool = True


def draw_options(seed, **overrides):
    """Consecutive seeds cycle through the estimators. The other options are independent."""
    rng = np.random.default_rng([0, seed])
    estimator = ESTIMATOR_NAMES[seed % len(ESTIMATOR_NAMES)]
    is_cox = estimator != "BuckleyJamesBAR"

    def choose_value(*values):
        return values[rng.integers(len(values))]

    linear_estimator = estimator
    if estimator in COMPETING_RISKS_NAMES:
        linear_estimator = choose_value("CoxAdaptiveElasticNet", "CoxElasticNet")
    default_criterion = "cv" if is_cox else "auto"
    options = Options(
        seed=seed,
        estimator=estimator,
        linear_estimator=linear_estimator,
        criterion=choose_value(default_criterion, "cv", "cv_1se", "concordance", "bic", "ebic"),
        ties=choose_value("efron", "breslow"),
        missing=choose_value("error", "impute", "indicator"),
        weight_type=choose_value(None, "frequency", "sampling"),
        feature_groups=choose_value(None, "terms", "named"),
        has_splines=choose_value(False, True),
        has_forced_column=choose_value(False, True),
        has_groups=choose_value(False, True),
        has_strata=is_cox and choose_value(False, True),
        has_offset=is_cox and choose_value(False, True),
        has_start_times=is_cox and choose_value(False, True),
        has_tied_times=choose_value(False, True),
        has_explicit_folds=choose_value(False, False, True),
    )
    return replace(options, **overrides)


@dataclass(frozen=True)
class Problem:
    """Three tables, for `fit`, for `evaluate` and for predictions, and how they are represented.

    Beside the columns of X, a table has `time`, `cause`, `fold`, `row_id`, and any of `start` and
    `ROW_ARGUMENTS`. `column_scales`, `time_scale` and `time_origin` give the change of units.
    """

    options: Options
    training: pd.DataFrame
    test: pd.DataFrame
    new_rows: pd.DataFrame
    columns: list[str]
    convert_matrix: Callable = pd.DataFrame
    column_scales: dict[str, float] = field(default_factory=dict)
    time_scale: float = 1
    time_origin: float = 0

    def transform_rows(self, transform):
        """Leave `new_rows` unchanged, so that predictions remain comparable row by row."""
        return replace(self, training=transform(self.training), test=transform(self.test))

    def transform_values(self, transform, **changes):
        return replace(self.transform_rows(transform), new_rows=transform(self.new_rows), **changes)

    def convert_times(self, times):
        return self.time_origin + self.time_scale * np.asarray(times)

    def build_matrix(self, table):
        return self.convert_matrix(table[self.columns].reset_index(drop=True))

    def build_arguments(self, table):
        """X, y and the keyword arguments of `fit`."""
        time = table["time"].to_numpy()
        cause = table["cause"].to_numpy()
        start = table["start"].to_numpy() if "start" in table else None
        if self.options.estimator in COMPETING_RISKS_NAMES:
            y = fcr.competing_risks(time, cause, start=start)
        else:
            y = fcr.right_censored(time, cause > 0, start=start)
        return self.build_matrix(table), y, get_columns(table, ROW_ARGUMENTS)

    def build_estimator(self, **parameters):
        options = self.options
        parameters |= _build_parameters(options)
        if options.has_explicit_folds:
            folds = self.training["fold"].to_numpy()
            parameters["cv"] = [
                (np.flatnonzero(folds != fold), np.flatnonzero(folds == fold))
                for fold in range(FOLD_COUNT)
            ]
        estimator = getattr(fcr, options.linear_estimator)(**parameters)
        if options.estimator == "FineGray":
            return fcr.FineGray(estimator, cause=1)
        if options.estimator == "CauseSpecific":
            return fcr.CauseSpecific(estimator)
        return estimator

    def fit_model(self, **parameters):
        X, y, row_arguments = self.build_arguments(self.training)
        return self.build_estimator(**parameters).fit(X, y, **row_arguments)


def get_columns(table, names):
    return {name: table[name].to_numpy() for name in names if name in table}


def _build_parameters(options):
    parameters = {
        "criterion": options.criterion,
        "missing": options.missing,
        "weight_type": options.weight_type,
        "feature_groups": options.feature_groups,
    }
    if options.feature_groups == "named":
        parameters["feature_groups"] = {"pathway": ["x3", "x4"]}
    if options.has_splines:
        parameters["splines"] = {"x1": 3}
    if options.has_forced_column:
        parameters["penalty_factor"] = {"x2": 0}
    if not options.is_penalized:
        parameters["penalty_factor"] = dict.fromkeys(_list_columns(options), 0)
    if options.estimator != "BuckleyJamesBAR":
        parameters["ties"] = options.ties
    elif options.has_tied_times:
        parameters["rounding"] = "up"
    return parameters


def _list_columns(options):
    return [*NUMERIC_COLUMNS, "stage"] if options.has_categorical else NUMERIC_COLUMNS


def make_problem(options):
    training, test = (_make_table(options, stream) for stream in (1, 2))
    return Problem(options, training, test, test[:8], _list_columns(options))


def _make_table(options, stream):
    """x0 has a strong effect, x1 a nonlinear one, and x3 a weak one. x2 and x6 are binary."""
    rng = np.random.default_rng([stream, options.seed])
    X = rng.standard_normal((ROW_COUNT, len(NUMERIC_COLUMNS)))
    X[:, [2, 6]] = X[:, [2, 6]] > 0.3
    stage = rng.integers(3, size=ROW_COUNT)
    log_hazard = X[:, :4] @ [1.2, 0.4, -0.8, 0.3] + 0.4 * X[:, 1] ** 2 + 0.5 * stage - 1
    event_time = rng.exponential(np.exp(-log_hazard))
    censoring_time = rng.uniform(0, 6, ROW_COUNT)
    time = np.minimum(event_time, censoring_time)
    cause = rng.choice([1, 2], ROW_COUNT, p=[0.7, 0.3]) * (event_time <= censoring_time)
    if options.missing != "error":
        X[rng.random(ROW_COUNT) < 0.1, 3] = np.nan
    row_ids = np.arange(ROW_COUNT)
    table = pd.DataFrame(X, columns=NUMERIC_COLUMNS).assign(
        stage=pd.Categorical.from_codes(stage, ["I", "II", "III"]),
        time=np.ceil(8 * time) / 8 if options.has_tied_times else time,
        cause=cause,
        row_id=row_ids,
        fold=row_ids // 2 % FOLD_COUNT,
    )
    if options.has_start_times:
        table["start"] = time * rng.uniform(-2, 0.8, ROW_COUNT).clip(0)
    if options.has_groups:
        table["groups"] = row_ids // 2
    if options.has_strata:
        table["strata"] = rng.choice(["north", "south"], ROW_COUNT)
    if options.has_offset:
        table["offset"] = rng.normal(0, 0.2, ROW_COUNT)
    if options.weight_type == "frequency":
        table["sample_weight"] = rng.integers(1, 4, ROW_COUNT)
    if options.weight_type == "sampling":
        table["sample_weight"] = rng.uniform(0.5, 2, ROW_COUNT)
    return table
