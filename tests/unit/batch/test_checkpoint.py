"""Resuming `fit_many` from a checkpoint directory."""

import pickle
import subprocess
import sys
import time

import joblib
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse
from sklearn.model_selection import PredefinedSplit, RepeatedKFold

import fastcensreg as fcr
from fastcensreg._batch.digests import Digester
from tests.support import make_base_data, make_clinic_data


def make_named_outcomes(outcome_count):
    """Outcomes with an odd index are rotated, so are independent of X. Names contain a slash."""
    X, y = make_base_data(300, 40)
    outcomes = {}
    for index in range(outcome_count):
        shift = index if index % 2 == 1 else 0
        outcomes[f"trait/{index}"] = np.roll(y, shift)
    return X, outcomes


def get_inodes(paths):
    """A save replaces its file atomically, so an unchanged inode shows that none occurred."""
    return [path.stat().st_ino for path in paths]


def count_files(directory):
    return len(list(directory.iterdir()))


def get_public_attribute_names(model):
    return {name for name in dir(model) if not name.startswith("_") and hasattr(model, name)}


@pytest.mark.parametrize("backend", ["threading", pytest.param("loky", marks=pytest.mark.slow)])
def test_resume_fits_only_missing_and_corrupt_outcomes(estimator_type, backend, tmp_path):
    X, outcomes = make_named_outcomes(12)
    expected = fcr.fit_many(estimator_type(), X, outcomes)
    first_outcomes = dict(list(outcomes.items())[:8])
    with joblib.parallel_config(backend=backend):
        fcr.fit_many(estimator_type(), X, first_outcomes, n_jobs=2, checkpoint=tmp_path)
        assert count_files(tmp_path) == 8
        corrupt_path, *intact_paths = sorted(tmp_path.iterdir())
        corrupt_path.write_bytes(corrupt_path.read_bytes()[:100])
        inodes = get_inodes(intact_paths)
        resumed = fcr.fit_many(estimator_type(n_jobs=2), X.copy(), outcomes, checkpoint=tmp_path)

    assert get_inodes(intact_paths) == inodes
    table = fcr.results_table(resumed)
    assert table.equals(fcr.results_table(expected))
    assert "empty" in set(table["status"])
    for name, model in resumed.items():
        assert model.n_jobs == 2
        assert get_public_attribute_names(model) == get_public_attribute_names(expected[name])


def test_resume_accepts_equal_data_and_rejects_changed_inputs(tmp_path):
    frame, _, y = make_clinic_data()
    estimator = fcr.CoxElasticNet()
    outcomes = {"a": y, "b": y[::-1]}
    for equal_frame in [frame, frame.copy(), pd.DataFrame(dict(frame.items()))]:
        fcr.fit_many(estimator, equal_frame, outcomes, checkpoint=tmp_path)

    with pytest.raises(ValueError, match="other parameters"):
        fcr.fit_many(fcr.CoxElasticNet(cv=4), frame, outcomes, checkpoint=tmp_path)
    changed_value = frame.assign(age=frame["age"].where(frame.index != 77, 0))
    changed_name = frame.rename(columns={"age": "years"})
    for changed_frame in [changed_value, changed_name]:
        with pytest.raises(ValueError, match="other data"):
            fcr.fit_many(estimator, changed_frame, outcomes, checkpoint=tmp_path)
    with pytest.raises(ValueError, match="other data"):
        fcr.fit_many(estimator, frame, outcomes, checkpoint=tmp_path, strata=frame["arm"])
    with pytest.raises(ValueError, match="for the outcomes 'b'"):
        fcr.fit_many(estimator, frame, {"a": y, "b": y}, checkpoint=tmp_path)


BATCH_PROGRAM = """
import pathlib, pickle, sys
import fastcensreg as fcr

X, outcomes = pickle.loads(pathlib.Path(sys.argv[1]).read_bytes())
fcr.fit_many(fcr.CoxElasticNet(), X, outcomes, checkpoint=sys.argv[2])
"""


@pytest.mark.slow
def test_resume_after_killed_process_reuses_completed_fits(tmp_path):
    X, outcomes = make_named_outcomes(400)
    data_path = tmp_path / "data.pickle"
    data_path.write_bytes(pickle.dumps((X, outcomes)))
    directory = tmp_path / "checkpoint"
    directory.mkdir()
    with subprocess.Popen([sys.executable, "-c", BATCH_PROGRAM, data_path, directory]) as process:
        while count_files(directory) < 5 and process.poll() is None:
            time.sleep(0.001)
        process.kill()
    completed_paths = list(directory.glob("*.fcr"))
    assert 3 < len(completed_paths) < 400
    inodes = get_inodes(completed_paths)

    resumed = fcr.fit_many(fcr.CoxElasticNet(), X, outcomes, checkpoint=directory)
    expected = fcr.fit_many(fcr.CoxElasticNet(), X, outcomes)
    assert fcr.results_table(resumed).equals(fcr.results_table(expected))
    assert get_inodes(completed_paths) == inodes
    assert count_files(directory) == 400


def make_deterministic_covariates(container):
    cells = np.arange(120).reshape(40, 3)
    frame = pd.DataFrame({"age": cells[:, 0] % 7 / 2, "stage": np.resize(["I", "II", "III"], 40)})
    if container == "array":
        return cells % 11 / 4
    if container == "frame":
        return frame
    return fcr.hstack([frame, fcr.genotypes((cells % 7 % 3).astype(np.int8))])


def make_deterministic_batch(case):
    estimator = fcr.CoxElasticNet(alpha=0.1)
    time = np.arange(40) * 17 % 41
    if case == "fine_gray":
        y = fcr.competing_risks(time, np.arange(40) % 3)
        return fcr.FineGray(estimator, 1), make_deterministic_covariates("array"), [y]
    return estimator, make_deterministic_covariates(case), [fcr.right_censored(time, np.ones(40))]


# The names that release 0.2.0 writes, by the interpreter's default pickle protocol.
LEGACY_FILE_STEMS = {
    ("array", 5): "88470a0da31f4195-c51f32ac2d573c95-b19c7b1c4f4fefab-9aa334ff3d619d6e",
    ("frame", 5): "88470a0da31f4195-e9357c247243eb6e-b19c7b1c4f4fefab-9aa334ff3d619d6e",
    ("stack", 5): "88470a0da31f4195-857f154ae96ca407-b19c7b1c4f4fefab-9aa334ff3d619d6e",
    ("fine_gray", 5): "024eb33328381e0e-c51f32ac2d573c95-b19c7b1c4f4fefab-b35d5d248bf9b3fa",
    ("array", 4): "88470a0da31f4195-285b1179566c1e86-b19c7b1c4f4fefab-e4329a99b64963db",
    ("frame", 4): "88470a0da31f4195-32419f42f3555691-b19c7b1c4f4fefab-e4329a99b64963db",
}


@pytest.mark.parametrize(("case", "protocol"), LEGACY_FILE_STEMS)
def test_checkpoint_of_release_0_2_0_resumes_and_rejects_other_data(case, protocol, tmp_path):
    estimator, X, [y] = make_deterministic_batch(case)
    fcr.fit_many(estimator, X, [y], checkpoint=tmp_path)
    [path] = tmp_path.iterdir()
    path.rename(tmp_path / f"{LEGACY_FILE_STEMS[case, protocol]}.fcr")

    fcr.fit_many(estimator, X, [y], checkpoint=tmp_path)
    assert count_files(tmp_path) == 1
    with pytest.raises(ValueError, match="other data"):
        fcr.fit_many(estimator, X[::-1], [y], checkpoint=tmp_path)
    fcr.fit_many(estimator, X, [y, y], checkpoint=tmp_path)
    assert count_files(tmp_path) == 2


FILE_STEMS = {
    "array": "f156e4f77c892d24-a50fd0f24477c20d-5caf25034f0023f1-f936a49cb3fb225e",
    "frame": "f156e4f77c892d24-a5978fbbb889c2ea-5caf25034f0023f1-f936a49cb3fb225e",
    "stack": "f156e4f77c892d24-adbe98690f55d86f-5caf25034f0023f1-f936a49cb3fb225e",
    "fine_gray": "dcdaf6bc46da609a-a50fd0f24477c20d-5caf25034f0023f1-184cb63cad3461cb",
}


@pytest.mark.parametrize("case", FILE_STEMS)
def test_file_name_is_stable_and_uses_no_pickle(case, tmp_path, monkeypatch):
    """With any other names, existing checkpoints can't resume."""
    monkeypatch.delattr(pickle, "dumps")
    fcr.fit_many(*make_deterministic_batch(case), checkpoint=tmp_path)
    [path] = tmp_path.iterdir()
    assert path.name == f"{FILE_STEMS[case]}.v2.fcr"


def compute_matrix_digest(X):
    return Digester().digest_arguments({"X": X})


def test_digest_ignores_memory_layout_and_frame_library():
    X = np.random.default_rng(0).random((600, 1100))
    layouts = [X, np.asfortranarray(X), np.repeat(X, 2, axis=1)[:, ::2], X[::-1].copy()[::-1]]
    assert len(set(map(compute_matrix_digest, layouts))) == 1

    frame = make_deterministic_covariates("frame")
    frames = [frame, frame.astype({"stage": object}), pl.from_pandas(frame), pa.table(frame)]
    assert len(set(map(compute_matrix_digest, frames))) == 1


def test_digest_distinguishes_matrices():
    X = np.zeros((600, 1100), np.int8)
    changed = X.copy()
    changed[-1, -1] = 1
    frame = make_deterministic_covariates("frame")
    matrices = [X.reshape(1100, 600), np.ma.array(X, mask=changed), np.ma.array(X), frame]
    for values in [X, changed]:
        sparse_frame = pd.DataFrame(values[:, -2:]).astype(pd.SparseDtype(float, 0))
        matrices += [values, sparse.coo_array(values), fcr.genotypes(values), sparse_frame]
    for levels in [["I", "II", "III"], ["III", "II", "I"]]:
        matrices.append(frame.astype({"stage": pd.CategoricalDtype(levels)}))
    matrices.append(frame.replace({"stage": {"II": None}}))
    assert len(set(map(compute_matrix_digest, matrices))) == len(matrices)


def test_digest_identifies_parameters_by_value():
    def compute_digests():
        cases = [
            {},
            *({"random_state": np.random.default_rng(seed)} for seed in [0, 1]),
            *({"random_state": np.random.RandomState(seed)} for seed in [0, 1]),
            *({"cv": RepeatedKFold(n_splits=count, random_state=0)} for count in [3, 4]),
            *({"cv": PredefinedSplit(np.arange(9) % count)} for count in [2, 3]),
            *({"penalty_factor": pd.Series([0], [name])} for name in ["age", "stage"]),
            *({"feature_groups": {"group": {"age", name}}} for name in ["arm", "stage"]),
        ]
        estimators = [fcr.CauseSpecific(fcr.CoxElasticNet(**case)) for case in cases]
        return list(map(Digester().digest_parameters, estimators))

    digests = compute_digests()
    assert digests == compute_digests()
    assert len(set(digests)) == len(digests)
