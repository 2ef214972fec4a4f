"""Round trips through `save` and `load`, the contents of a file, and atomic replacement."""

import errno
import json
import os
import zipfile
from dataclasses import fields

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import KFold, PredefinedSplit, RepeatedKFold

import fastcensreg as fcr
from tests.support import (
    assert_close,
    assert_same_model,
    make_base_data,
    make_clinic_data,
    parametrize_cases,
)


def read_arrays(path):
    with zipfile.ZipFile(path) as archive:
        names = [name for name in archive.namelist() if name != "model.json"]
        return [np.load(archive.open(name), allow_pickle=False) for name in names]


def to_dense(value):
    return value.toarray() if sparse.issparse(value) else value


def get_state_fields(model):
    return {
        f"{part_name}.{field.name}": to_dense(getattr(part, field.name))
        for part_name, part in vars(model._state_).items()
        for field in fields(part)
    }


def test_round_trip_preserves_attributes_and_predictions(estimator_type, model_path):
    frame, _, y = make_clinic_data()
    frame = frame.rename(columns={"age": 'âge "$"\n', "noise": 7})
    arguments = {}
    if estimator_type is not fcr.BuckleyJamesBAR:
        arguments["strata"] = np.arange(len(y)) % 2 == 0
    model = estimator_type(penalty_factor={"stage": 0, 7: 2}, alpha=(0.1, 0.01))
    model.fit(frame, y, **arguments).save(model_path)
    loaded = fcr.load(str(model_path))
    assert type(loaded) is estimator_type

    assert vars(loaded).keys() == vars(model).keys()
    np.testing.assert_equal(loaded.get_params(), model.get_params())
    expected_fields = get_state_fields(model)
    # A file holds neither per-row values nor solver statistics.
    for name in expected_fields.keys() & {"details.imputed_response", "training.solver_statistics"}:
        expected_fields[name] = None
    np.testing.assert_equal(get_state_fields(loaded), expected_fields)
    expected_survival = model.predict_survival(frame, [0.5, 2], **arguments)
    assert_close(loaded.predict_survival(frame, [0.5, 2], **arguments), expected_survival, 0)
    assert loaded.summary().equals(model.summary())


@parametrize_cases(
    "parameters",
    {
        "KFold": {"cv": KFold(3, shuffle=True, random_state=4)},
        "RepeatedKFold": {"cv": RepeatedKFold(n_splits=2, n_repeats=2, random_state=1)},
        "PredefinedSplit": {"cv": PredefinedSplit(np.arange(200) % 3)},
        "list_of_splits": {"cv": list(KFold(3).split(np.arange(200)))},
        "numpy_values": {"alpha": np.geomspace(0.1, 0.01, 5), "tol": np.float32(1e-4)},
        "infinite_bounds": {"bounds": (-np.inf, [0.5, np.inf, 1, 1, 1])},
        "series": {"penalty_factor": pd.Series({"x3": 0.0})},
    },
)
def test_refit_of_loaded_model_matches_original_bitwise(parameters, model_path):
    X, y = make_base_data()
    model = fcr.CoxElasticNet(**parameters).fit(X, y)
    model.save(model_path)
    assert_same_model(fcr.load(model_path).fit(X, y), model)


def test_unserializable_parameter_must_be_set_before_refit(model_path):
    X, y = make_base_data()
    model = fcr.CoxElasticNet(random_state=np.random.default_rng(0)).fit(X, y)
    model.save(model_path)
    loaded = fcr.load(model_path)
    assert_same_model(loaded, model)
    with pytest.raises(ValueError, match=r"random_state is <not saved: Generator>.*set_params"):
        loaded.fit(X, y)


def test_file_contains_json_and_plain_arrays_but_not_x(estimator_type, model_path):
    X, y = make_base_data(2000, 100)
    estimator_type().fit(X, y).save(model_path)
    with zipfile.ZipFile(model_path) as archive:
        assert json.loads(archive.read("model.json"))["version"] == 3
    assert sum(array.size for array in read_arrays(model_path)) < X.size / 10


def test_file_contains_no_per_row_values(estimator_type, tmp_path):
    X, y = make_base_data(333)
    order = np.random.default_rng(0).permutation(len(y))
    estimator_type().fit(X, y).save(tmp_path / "original.fcr")
    estimator_type().fit(X[order], y[order]).save(tmp_path / "permuted.fcr")
    original_arrays = read_arrays(tmp_path / "original.fcr")
    permuted_arrays = read_arrays(tmp_path / "permuted.fcr")
    for original, permuted in zip(original_arrays, permuted_arrays, strict=True):
        np.testing.assert_allclose(original, permuted, rtol=1e-5, atol=1e-3)
        assert len(original) != len(y)


def test_failed_save_preserves_existing_file(model_path, monkeypatch):
    X, y = make_base_data()
    existing_model = fcr.CoxElasticNet().fit(X, y)
    existing_model.save(model_path)

    def raise_disk_full(file_descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", raise_disk_full)
    with pytest.raises(OSError, match=r"No space.*model\.fcr"):
        fcr.BuckleyJamesBAR().fit(X, y).save(model_path)
    with pytest.raises(NotFittedError):
        fcr.BuckleyJamesBAR().save(model_path)
    assert_same_model(fcr.load(model_path), existing_model)
    assert list(model_path.parent.iterdir()) == [model_path]


@pytest.mark.skipif(os.name == "nt", reason="needs symbolic links and file modes")
def test_save_preserves_symbolic_link_and_file_mode(model_path):
    model_path.touch(mode=0o600)
    link_path = model_path.with_name("current")
    link_path.symlink_to(model_path)
    model = fcr.CoxElasticNet().fit(*make_base_data())
    model.save(link_path)
    assert link_path.is_symlink()
    assert model_path.stat().st_mode & 0o777 == 0o600
    assert_same_model(fcr.load(model_path), model)
