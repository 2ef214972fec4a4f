"""The forms of the `feature_groups` parameter, for every estimator."""

import numpy as np
import pytest

import fastcensreg as fcr
from tests.support import assert_close, assert_same_model, make_clinic_data

NAMED_GROUPS = {"a": ["age", "stage"], "b": ["visits", "noise"]}


def make_multisite_data():
    """Add `site`, of whose five levels only "c" has an effect, and `ward`, which has none."""
    frame, _, y = make_clinic_data(400)
    rng = np.random.default_rng(1)
    frame["site"] = rng.choice(list("abcde"), 400)
    frame["ward"] = rng.choice(list("uvwxyz"), 400)
    y["time"] /= np.where(frame["site"] == "c", 6, 1)
    return frame, y


def test_terms_selects_all_levels_or_none(estimator_type):
    frame, y = make_multisite_data()
    model = estimator_type(feature_groups="terms").fit(frame, y)
    for term in ("stage", "site", "ward"):
        is_in_term = [name.startswith(term) for name in model.coef_names_]
        is_selected = model.coef_path_.toarray()[:, is_in_term] != 0
        assert np.array_equal(is_selected.all(axis=1), is_selected.any(axis=1))
    assert model.summary().index.str.startswith("site").sum() == 4
    assert np.isfinite(model.inference(frame, y)["std_error"]).all()


def test_terms_is_invariant_to_reference_level(estimator_type):
    frame, y = make_multisite_data()
    # "A1" sorts first, so it becomes the reference level.
    renamed = frame.assign(site=frame["site"].replace("c", "A1"))
    risks = estimator_type(feature_groups="terms").fit(frame, y).predict_risk(frame)
    renamed_risks = estimator_type(feature_groups="terms").fit(renamed, y).predict_risk(renamed)
    assert np.ptp(risks - renamed_risks) < 5e-3


@pytest.mark.parametrize(
    "groups",
    [
        {0: np.array([1, 0]), 1: (2, 5)},
        {"a": ["age", "stage=mid", "stage=high"], "b": ["visits", 5, "noise"], "none": []},
    ],
    ids=["indices", "levels_and_indices"],
)
def test_indices_and_levels_match_column_names_before_and_after_save(
    estimator_type, groups, tmp_path
):
    frame, _, y = make_clinic_data()
    expected = estimator_type(feature_groups=NAMED_GROUPS).fit(frame, y)
    model = estimator_type(feature_groups=groups).fit(frame, y)
    assert_same_model(model, expected)
    model.save(tmp_path / "model")
    assert_same_model(fcr.load(tmp_path / "model").fit(frame, y), expected)


def test_fit_many_and_stability_selection_use_groups(estimator_type):
    frame, _, y = make_clinic_data()
    model = estimator_type(feature_groups=NAMED_GROUPS).fit(frame, y)
    assert_same_model(fcr.fit_many(model, frame, [y])[0], model)
    frequencies = fcr.stability_selection(model, frame, y, 6)
    assert_close(frequencies["visits"], frequencies["noise"], atol=0)


def test_unpenalized_column_is_removed_from_its_group(estimator_type):
    frame, _, y = make_clinic_data()
    model = estimator_type(
        feature_groups={"a": ["visits", "noise", "smoker"]}, penalty_factor={"noise": 0}
    )
    coef_at_alpha_max = model.fit(frame, y).coef_path_.toarray()[0]
    assert model.coef_names_[coef_at_alpha_max != 0].tolist() == ["noise"]


@pytest.mark.parametrize(
    ("groups", "message"),
    [
        pytest.param("all", "feature_groups must be None, 'terms' or a dict", id="unknown_string"),
        pytest.param([0, 0, 1, 1, 2, 2], "feature_groups must be", id="list"),
        pytest.param({"a": 1.5}, "feature_groups must be", id="scalar_member"),
        pytest.param(
            {"a": ["age", "height"]},
            r"feature_groups\['a'\] lists 'height', but the columns",
            id="unknown_name",
        ),
        pytest.param({"a": [0, 6]}, "lists 6, .* positions 0 to 5", id="index_out_of_range"),
        pytest.param({"a": [True, False]}, "lists True, False", id="boolean_mask"),
        pytest.param({"a": [[0, 1]]}, r"lists \[0, 1\]", id="nested_list"),
        pytest.param(
            {"a": ["age", "stage"], "b": ["stage=mid"]},
            "'stage=mid' in both 'a' and 'b'",
            id="overlap",
        ),
    ],
)
def test_invalid_feature_groups_raise(estimator_type, groups, message):
    frame, _, y = make_clinic_data()
    with pytest.raises(ValueError, match=message):
        estimator_type(feature_groups=groups).fit(frame, y)
