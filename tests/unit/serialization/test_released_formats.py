"""Files written by released versions load, and reproduce their recorded outputs."""

import json
import zipfile

import numpy as np
import pytest

import fastcensreg as fcr
from tests.support import assert_close, parametrize_cases
from tests.unit.serialization.saved_models import (
    NEW_ROWS,
    compute_competing_risks_outputs,
    compute_outputs,
    get_model_path,
    get_new_row_strata,
)


def read_expected_outputs(version, model_type):
    return json.loads(get_model_path(version, model_type).with_suffix(".json").read_text())


@parametrize_cases("should_resave", {"original": False, "resaved": True})
@pytest.mark.parametrize("version", [1, 2, 3])
def test_released_file_reproduces_outputs(estimator_type, version, should_resave, model_path):
    model = fcr.load(get_model_path(version, estimator_type))
    if should_resave:
        model.save(model_path)
        model = fcr.load(model_path)
    outputs = compute_outputs(model)
    expected = read_expected_outputs(version, estimator_type)
    assert outputs.pop("names") == expected.pop("names")
    for name, values in expected.items():
        assert_close(outputs[name], values, 0, rtol=1e-9)
    assert model.plot_path().get_legend() is not None
    assert model.plot_tuning().lines


@pytest.mark.parametrize("model_type", [fcr.FineGray, fcr.CauseSpecific])
@pytest.mark.parametrize(("version", "censoring"), [(2, "marginal"), (3, "auto")])
def test_released_competing_risks_file_reproduces_outputs(
    model_type, version, censoring, model_path
):
    fcr.load(get_model_path(version, model_type)).save(model_path)
    model = fcr.load(model_path)
    outputs = compute_competing_risks_outputs(model)
    for name, values in read_expected_outputs(version, model_type).items():
        assert_close(outputs[name], values, 0, rtol=1e-9)
    assert model.estimator.splines == {"age": 3}
    assert model_type is fcr.CauseSpecific or model.censoring == censoring


@parametrize_cases("should_resave", {"original": False, "resaved": True})
def test_version_1_model_supports_only_level_extrapolation(
    estimator_type, should_resave, model_path
):
    model = fcr.load(get_model_path(1, estimator_type))
    if should_resave:
        model.save(model_path)
        model = fcr.load(model_path)
    strata = get_new_row_strata(model)
    survival = model.predict_survival(NEW_ROWS, [1e9, 1e12], strata)
    assert np.ptp(survival, axis=1).max() == 0
    with pytest.raises(ValueError, match=r"needs the tail hazard.*format version 1"):
        model.predict_survival(NEW_ROWS, [1e9], strata, extrapolate="hazard")


def test_resaved_version_1_model_has_null_fields(estimator_type, model_path):
    fcr.load(get_model_path(1, estimator_type)).save(model_path)
    with zipfile.ZipFile(model_path) as archive:
        fields = json.loads(archive.read("model.json"))["fitted"]
    expected = {"follow_up", "n_rows", "n_events", "cause"}
    if estimator_type is fcr.BuckleyJamesBAR:
        expected |= {"rounding", "strata"}
    else:
        expected |= {"log_tail_rate"}
    assert {key for key, value in fields.items() if value is None} == expected


def test_resaved_version_2_model_has_no_row_fingerprint(estimator_type, model_path):
    fcr.load(get_model_path(2, estimator_type)).save(model_path)
    with zipfile.ZipFile(model_path) as archive:
        header = json.loads(archive.read("model.json"))
    assert header["version"] == 3
    assert "trace" not in header["fitted"]


def test_version_1_model_has_imputed_response_only_for_buckley_james(estimator_type):
    model = fcr.load(get_model_path(1, estimator_type))
    assert hasattr(model, "imputed_response_") == (estimator_type is fcr.BuckleyJamesBAR)
