"""A fitted model's public outputs in the problem's original units, and their comparison."""

from functools import cache

import numpy as np

from tests.integration.invariances.problems import (
    COMPETING_RISKS_NAMES,
    ROW_COUNT,
    get_columns,
    make_problem,
)

TIMES = [0.25, 0.75]
# Two fits each have an error of `tol`, which adaptive weights and test statistics amplify.
TOLERANCE_RATIO = 20
# About a coefficient's standard error. Below it, the tolerance is absolute.
MIN_MAGNITUDE = 0.1
PENALTY_ATTRIBUTES = ("alpha_", "initial_alpha_", "ridge_")
CHOICE_ATTRIBUTES = ("gamma_", "relax_", "l1_ratio_", "converged_", "n_events_")
COEFFICIENT_COLUMNS = ("coef", "std_error", "lower", "upper")


def collect_outputs(problem, model):
    """A dict of arrays, keyed by tuples such as ("inference", "x0", "p_value")."""
    event_model = get_event_model(problem, model)
    X, y, row_arguments = problem.build_arguments(problem.training)
    return {
        **_collect_coefficients(problem, event_model),
        **_collect_tuning(event_model),
        **_collect_predictions(problem, model),
        **read_coefficient_table(
            problem, "inference", event_model.inference(X, y, **row_arguments)
        ),
        **_collect_report(problem, event_model.report(X, y, **row_arguments)),
        **_collect_evaluation(problem, model),
    }


@cache
def compute_expected_outputs(options):
    problem = make_problem(options)
    model = problem.fit_model()
    assert model.used_features_, f"The model is empty, so it tests little: {options}"
    return collect_outputs(problem, model)


def get_event_model(problem, model):
    """The linear model of cause 1."""
    if problem.options.estimator == "CauseSpecific":
        return model.estimators_[1]
    return model.estimator_ if problem.options.estimator == "FineGray" else model


def _collect_coefficients(problem, model):
    outputs = read_coefficient_table(problem, "summary", model.summary())
    for name, coef in zip(model.coef_names_, model.coef_, strict=True):
        outputs["coef_", name] = coef * problem.column_scales.get(name, 1)
    return outputs | {("used_features_", name): 1 for name in model.used_features_}


def _collect_tuning(model):
    outputs = {
        ("tuning", name): float(getattr(model, name))
        for name in CHOICE_ATTRIBUTES
        if hasattr(model, name)
    }
    for name in PENALTY_ATTRIBUTES:
        if hasattr(model, name):
            # The loss is a mean over rows, so a penalty is comparable only times the row count.
            outputs["tuning", name] = getattr(model, name) * model.n_rows_
    return outputs


def _collect_predictions(problem, model):
    X = problem.build_matrix(problem.new_rows)
    arguments = get_columns(problem.new_rows, ["strata", "offset"])
    times = problem.convert_times(TIMES)
    if problem.options.estimator in COMPETING_RISKS_NAMES:
        cause = {"cause": 1} if problem.options.estimator == "CauseSpecific" else {}
        outputs = {"incidence": model.predict_incidence(X, times, **cause, **arguments)}
    else:
        median = model.predict_median(X, **arguments)
        restricted_mean = model.predict_restricted_mean(X, times[-1], **arguments)
        outputs = {
            "survival": model.predict_survival(X, times, **arguments),
            "conditional": model.predict_survival(X, times[1:], given=times[0], **arguments),
            "median": (median - problem.time_origin) / problem.time_scale,
            "restricted_mean": (restricted_mean - problem.time_origin) / problem.time_scale,
        }
    risk = get_event_model(problem, model).predict_risk(X, arguments.get("offset"))
    # A column's origin and a reference level shift the score of every row equally.
    outputs["risk"] = risk - risk.mean()
    return {("prediction", name): values for name, values in outputs.items()}


def read_coefficient_table(problem, label, table):
    outputs = {}
    for name, row in table.to_dict("index").items():
        # A spline's row compares quartiles, so it has no unit.
        scale = 1 if row.get("contrast") else problem.column_scales.get(name, 1)
        for column in row.keys() & {*COEFFICIENT_COLUMNS, "p_value", "events"}:
            outputs[label, name, column] = row[column] * (
                scale if column in COEFFICIENT_COLUMNS else 1
            )
    return outputs


def _read_tests(label, table):
    return {
        (label, term, column): value
        for term, row in table.to_dict("index").items()
        for column, value in row.items()
    }


def _collect_report(problem, report):
    table = problem.training
    weighted_residuals = report.residuals().to_numpy() * np.asarray(table.get("sample_weight", 1))
    bands = report.predict_survival(
        problem.build_matrix(problem.new_rows),
        problem.convert_times(TIMES),
        **get_columns(problem.new_rows, ["strata", "offset"]),
    )
    return {
        **read_coefficient_table(problem, "report.table", report.table),
        **_read_tests("report.terms", report.terms),
        **_read_tests("report.assumptions", report.assumptions),
        ("report.residuals",): np.bincount(table["row_id"], weighted_residuals, ROW_COUNT),
        ("report.survival", "estimate"): bands[0],
        ("report.survival", "limits"): bands[1:],
    }


def _collect_evaluation(problem, model):
    X, y, row_arguments = problem.build_arguments(problem.test)
    times = problem.convert_times(TIMES[-1:]) if problem.options.has_horizon else None
    table = model.evaluate(X, y, times, **row_arguments).table
    row_arguments.pop("groups", None)
    outputs = {("score",): model.score(X, y, **row_arguments)}
    for measure in table.index.unique():
        rows = table.loc[[measure]]
        outputs["evaluate", measure, "estimate"] = rows["estimate"].to_numpy()
        outputs["evaluate", measure, "limits"] = rows[["lower", "upper"]].to_numpy()
    return outputs


def assert_same_outputs(problem, actual, expected, is_compared=lambda key: True):
    """List every output that differs. NaN equals nothing."""
    estimator = problem.build_estimator()
    tolerance = TOLERANCE_RATIO * getattr(estimator, "estimator", estimator).tol
    keys = [key for key in expected | actual if is_compared(key)]
    assert keys
    differences = [
        f"{key}: {_format_values(actual.get(key))}, expected {_format_values(expected.get(key))}"
        for key in keys
        if not _is_close(actual.get(key, np.nan), expected.get(key, np.nan), tolerance)
    ]
    assert not differences, "\n".join([str(problem.options), *differences])


def _is_close(actual, expected, tolerance):
    return np.allclose(actual, expected, rtol=tolerance, atol=tolerance * MIN_MAGNITUDE)


def _format_values(values):
    return "absent" if values is None else np.array2string(np.ravel(values)[:6], precision=5)
