"""The data and labels of the plots of models, reports and evaluations."""

import io

import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot as plt

import fastcensreg as fcr
from tests.support import assert_close, make_base_data, make_clinic_data, parametrize_cases

# Matplotlib would parse this name as mathtext, and fail.
INVALID_MATHTEXT = "$a_$"


def render_axes(ax):
    """Draw the figure, which computes tick labels and raises for invalid text, and return `ax`."""
    ax.figure.savefig(io.BytesIO(), format="raw", dpi=30)
    return ax


def get_legend_labels(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def get_y_tick_labels(ax):
    return [text.get_text() for text in ax.get_yticklabels()]


def get_coefficient_labels(model):
    return [name.replace("=", ": ") for name in model.coef_names_]


def compute_standardized_effects(model, encoded):
    """Return the nonzero coefficients times the standard deviations of their columns, by label."""
    effects = pd.Series(model.coef_ * encoded.std(ddof=0).to_numpy(), get_coefficient_labels(model))
    return effects[effects != 0].to_dict()


def test_plot_path_shows_standardized_coefficient_paths(estimator_type):
    frame, encoded, y = make_clinic_data()
    model = estimator_type().fit(frame, y)
    effects = compute_standardized_effects(model, encoded)
    standardized_path = model.coef_path_.toarray() * encoded.std(ddof=0).to_numpy()
    paths = pd.DataFrame(standardized_path, columns=get_coefficient_labels(model))

    ax = render_axes(model.plot_path())
    labels = get_legend_labels(ax)
    assert set(labels[: len(effects)]) == set(effects)
    for label, line in zip(labels, ax.lines[1:], strict=False):
        assert_close(line.get_data(), [model.alphas_, paths[label]], 1e-12)


def test_plot_path_labels_unpenalized_variables_and_lists_them_last():
    X, y = make_base_data(400, 30)
    model = fcr.CoxElasticNet(penalty_factor=np.arange(30) < 15).fit(X, y)
    labels = get_legend_labels(render_axes(model.plot_path()))
    assert sum(label.endswith(" (unpenalised)") for label in labels) == 5
    assert sorted(labels[:2]) == ["x0", "x1"]


@parametrize_cases(
    "alpha", {"positive_grid": [0.01, 0.1, 1], "grid_with_zero": [0, 0.1], "one": 0.01, "zero": 0}
)
def test_plot_path_alpha_axis_is_descending(estimator_type, alpha):
    X, y = make_base_data()
    left, right = estimator_type(alpha=alpha).fit(X, y).plot_path().get_xlim()
    assert left > np.max(alpha)
    assert right <= np.min(alpha)


def test_plot_tuning_shows_criterion_and_model_sizes(estimator_type):
    frame, _, y = make_clinic_data()
    model = estimator_type().fit(frame, y)
    criterion = model.criterion_path_

    ax = render_axes(model.plot_tuning())
    alpha_marker, criterion_line, *threshold_lines = ax.lines
    assert alpha_marker.get_xdata()[0] == model.alpha_
    assert_close(criterion_line.get_ydata(), criterion, 0)
    if estimator_type is not fcr.BuckleyJamesBAR:
        assert threshold_lines[0].get_ydata()[0] == criterion.min()
    size_labels = [label.get_text() for label in ax.child_axes[0].get_xticklabels()]
    assert size_labels[0] == "0"
    assert size_labels[-1] == str(np.count_nonzero(model.coef_path_.toarray()[-1]))


def test_plot_coefficients_shows_standardized_effects_by_magnitude(estimator_type):
    frame, encoded, y = make_clinic_data()
    model = estimator_type().fit(frame, y)
    ax = render_axes(model.plot_coefficients())
    widths = [bar.get_width() for bar in ax.patches]
    widths_by_label = dict(zip(get_y_tick_labels(ax), widths, strict=True))
    assert widths_by_label == pytest.approx(compute_standardized_effects(model, encoded))
    assert widths == sorted(widths, key=abs, reverse=True)


def test_plot_coefficients_shortens_long_names_to_distinct_labels():
    X, y = make_base_data(200, 2)
    names = [
        f"Over the last two weeks, how often: {item} (on a scale from 0 to 3)" for item in "AB"
    ]
    model = fcr.CoxElasticNet().fit(pd.DataFrame(X, columns=names), y)
    labels = set(get_y_tick_labels(model.plot_coefficients()))
    assert len(labels) == 2
    assert max(map(len, labels)) <= 40


def test_plot_survival_shows_predicted_curves_labeled_by_index(estimator_type):
    frame, _, y = make_clinic_data()
    model = estimator_type().fit(frame, y)
    ax = render_axes(model.plot_survival(frame.loc[[8, 2]]))
    assert get_legend_labels(ax) == ["8", "2"]
    times, survival = ax.lines[1].get_data()
    assert_close(survival, model.predict_survival(frame.loc[[2]], times)[0])


def test_names_with_matplotlib_syntax_are_shown_literally():
    X, y = make_base_data()
    # Matplotlib parses $...$ as mathtext, and omits a legend label that starts with an underscore.
    names = ["$cost_$ & \\fee$", "_private"]
    frame = pd.DataFrame(X, columns=[*names, "c", "d", "e"])
    model = fcr.CoxElasticNet().fit(frame, y)
    assert set(get_legend_labels(render_axes(model.plot_path()))[:2]) == set(names)
    assert names[0] in get_y_tick_labels(render_axes(model.plot_coefficients()))
    assert get_legend_labels(render_axes(model.plot_survival(frame[:2].set_axis(names)))) == names


def test_plots_of_large_model_limit_labels_bars_and_curves():
    X, y = make_base_data(300, 2000)
    model = fcr.CoxElasticNet(l1_ratio=0, alpha=[10, 5]).fit(X, y)
    _, (path_ax, coefficient_ax, survival_ax) = plt.subplots(3)
    assert model.plot_path(ax=path_ax) is path_ax
    assert len(get_legend_labels(path_ax)) == 10
    assert len(path_ax.collections[0].get_segments()) == 1990
    assert len(model.plot_coefficients(ax=coefficient_ax).patches) == 30
    assert coefficient_ax.get_title() == "2,000 variables selected of 2,000; the 30 largest"
    assert len(model.plot_survival(X, ax=survival_ax).lines) == 200


@pytest.mark.filterwarnings("error", "ignore:No variable", "ignore:.*deprecated.*use")
@parametrize_cases("alpha", {"null_model": 100, "unpenalized": 0, "grid_with_zero": [0.1, 0.01, 0]})
def test_plots_with_extreme_alpha_render_without_warnings(alpha):
    X, y = make_base_data()
    model = fcr.CoxElasticNet(alpha=alpha).fit(X, y)
    assert len(render_axes(model.plot_coefficients()).patches) == np.count_nonzero(model.coef_)
    lower, upper = sorted(render_axes(model.plot_path()).get_xlim())
    assert lower <= model.alpha_ <= upper


@pytest.mark.parametrize("alpha", [100, 0])
def test_plot_tuning_rejects_single_alpha(alpha):
    X, y = make_base_data()
    model = fcr.CoxElasticNet(alpha=alpha).fit(X, y)
    with pytest.raises(ValueError, match="single alpha"):
        model.plot_tuning()


@pytest.fixture
def report_and_frame(estimator_type):
    frame, _, y = make_clinic_data(600)
    frame = frame.rename(columns={"age": INVALID_MATHTEXT})
    frame["stage"] = frame["stage"].cat.rename_categories({"high": ">50"})
    return estimator_type().fit(frame, y).report(frame, y), frame


def get_ratios(report):
    """Return the hazard or time ratios, with their confidence limits."""
    return report.table.filter(like="ratio").set_axis(["ratio", "lower", "upper"], axis=1)


def test_plot_forest_shows_ratios_and_confidence_intervals(report_and_frame):
    report, _ = report_and_frame
    ratios = get_ratios(report)
    ax = render_axes(report.plot_forest())
    assert get_y_tick_labels(ax)[:4] == [INVALID_MATHTEXT, "stage: low", "stage: mid", "stage: >50"]
    assert_close(ax.lines[1].get_xdata(), ratios["ratio"])
    intervals = [segment[:, 0] for segment in ax.collections[0].get_segments()]
    assert_close(intervals, ratios[["lower", "upper"]])


def test_plot_effect_shows_linear_and_categorical_terms(report_and_frame):
    report, frame = report_and_frame
    values, effect = render_axes(report.plot_effect(INVALID_MATHTEXT)).lines[1].get_data()
    unit_ratio = get_ratios(report)["ratio"][INVALID_MATHTEXT]
    assert_close(effect, unit_ratio ** (values - frame[INVALID_MATHTEXT].median()))
    assert len(get_y_tick_labels(render_axes(report.plot_effect("stage")))) == 3
    with pytest.raises(ValueError, match="'absent' is not in the model"):
        report.plot_effect("absent")


def test_report_plot_survival_shows_predicted_curves(report_and_frame):
    report, frame = report_and_frame
    times, survival = render_axes(report.plot_survival(frame[:2])).lines[1].get_data()
    assert_close(survival, report.predict_survival(frame[1:2], times)[0][0])


@pytest.fixture(scope="module")
def spline_fit():
    """An unpenalized fit with a spline in x2, whose true effect is x2^2 / 2."""
    X, y = make_base_data(2000)
    y["time"] /= np.exp(0.5 * X[:, 2] ** 2)
    return fcr.CoxElasticNet(alpha=0, splines={"x2": 4}).fit(X, y), X, y


def test_plot_effect_shows_spline_relative_to_median(spline_fit):
    model, X, y = spline_fit
    values, effect = render_axes(model.report(X, y).plot_effect("x2")).lines[1].get_data()
    is_central = np.abs(values) < 2.33  # a natural spline is linear in the tails
    expected = 0.5 * (values**2 - np.median(X[:, 2]) ** 2)
    assert_close(np.log(effect[is_central]), expected[is_central], 0.45)


@pytest.mark.parametrize("splines", [None, {"x0": 3}])
def test_plot_effect_spans_range_with_rug_of_observed_values(splines):
    X, y = make_base_data(3000, 2)
    X[:, 0] = np.exp(X[:, 0])
    X[0, 0] = 1000
    weights = np.append(0, np.ones(len(y) - 1))
    model = fcr.CoxElasticNet(alpha=0, splines=splines).fit(X, y, weights)
    ax = render_axes(model.report(X, y, weights).plot_effect("x0"))
    observed = X[1:, 0]
    assert_close(ax.lines[1].get_xdata()[[0, -1]], [observed.min(), observed.max()])
    rug = np.array([segment[0, 0] for segment in ax.collections[-1].get_segments()])
    assert np.isin(rug, observed).all()
    assert np.abs(observed[:, None] - rug).min(axis=1).max() <= np.ptp(observed) / 1000


def test_plot_effect_has_finite_limits_when_ratio_at_outlier_underflows():
    X, y = make_base_data(400, 2)
    X[np.flatnonzero(~y["event"])[0], 0] = -3000
    report = fcr.CoxElasticNet(alpha=0).fit(X, y).report(X, y)
    ax = render_axes(report.plot_effect("x0"))
    assert ax.get_xlim()[0] <= -3000
    assert ax.get_ylim()[0] == pytest.approx(1e-6)


def test_plot_calibration_shows_calibration_table(spline_fit):
    model, X, y = spline_fit
    evaluation = model.evaluate(X, y, times=0.3)
    points = render_axes(evaluation.plot_calibration(0.3)).lines[1].get_xydata()
    assert_close(points, evaluation.calibration(0.3)[["predicted", "observed"]], 0)
