"""Batches on a Dask cluster of two worker processes on the loopback interface."""

import os
import pickle
import time

import dask
import joblib
import numpy as np
import pytest
from bed_reader import to_bed
from distributed import Client, LocalCluster

import fastcensreg as fcr
from fastcensreg._batch.memmap_payload import MemmapPayload, find_shared_paths
from tests.support import assert_same_model, make_base_data

# Starting the workers takes several CPU-seconds.
pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def client():
    cluster = LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        processes=True,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={
            "dashboard": False,
            "dashboard_address": "127.0.0.1:0",
            "allowed_failures": 1,
        },
        memory_limit=0,
        silence_logs=60,
    )
    # After this timeout the cluster stops replacing a worker, even one that has crashed again.
    config = dask.config.set({"distributed.deploy.lost-worker-timeout": "1h"})
    with config, cluster, Client(cluster) as client:
        yield client


@pytest.fixture
def dask_backend(client):
    """Select the Dask backend, once both workers are running and have imported the package."""
    client.wait_for_workers(2, timeout=120)
    client.run(exec, "from fastcensreg import fit_many")
    with joblib.parallel_config(backend="dask"):
        yield


def make_instrumented_estimator(on_fit=lambda dataset: None):
    """Return an estimator that calls `on_fit`, and records its process ID and the address of X."""

    # A local class is pickled by value, so the workers don't import this module.
    class InstrumentedEstimator(fcr.CoxElasticNet):
        def _check_result(self, fit_input, result, job):
            time.sleep(0.02)  # so that one worker can't finish the batch alone
            on_fit(fit_input.data)
            fcr.CoxElasticNet._check_result(self, fit_input, result, job)
            self.process_id_ = os.getpid()
            self.matrix_address_ = fit_input.data.covariates.matrix.ctypes.data

    return InstrumentedEstimator()


def make_batch(outcome_count):
    """Return X, outcomes that each censor a different row, and the models of local fits."""
    X, y = make_base_data()
    rows = np.arange(len(y))
    outcomes = [
        fcr.right_censored(y["time"], y["event"] & (rows != row)) for row in range(outcome_count)
    ]
    return X, outcomes, [fcr.CoxElasticNet().fit(X, outcome) for outcome in outcomes]


def count_executed_tasks(client):
    return sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values())


def count_worker_transfers(client):
    """Count the times that a worker fetched the input of a task from another worker."""
    return sum(client.run(lambda dask_worker: len(dask_worker.transfer_incoming_log)).values())


@pytest.mark.usefixtures("dask_backend")
def test_fit_many_distributes_chunks_with_one_copy_of_x_per_worker(client):
    X, outcomes, expected_models = make_batch(60)
    initial_task_count = count_executed_tasks(client)
    initial_transfer_count = count_worker_transfers(client)
    with pytest.warns(UserWarning, match="1 of 61 fits failed"):
        *models, error = fcr.fit_many(make_instrumented_estimator(), X, [*outcomes, None])
    assert isinstance(error, ValueError)
    for model, expected in zip(models, expected_models, strict=True):
        assert_same_model(model, expected)
    assert len({model.process_id_ for model in models} - {os.getpid()}) == 2
    assert len({(model.process_id_, model.matrix_address_) for model in models}) == 2
    assert count_worker_transfers(client) == initial_transfer_count + 1  # X, to the second worker
    assert count_executed_tasks(client) - initial_task_count < 40


@pytest.mark.usefixtures("client")
def test_stability_selection_matches_local_result():
    X, y = make_base_data(200, 20)
    expected = fcr.stability_selection(fcr.BuckleyJamesBAR(), X, y, 12)
    with joblib.parallel_config(backend="dask"):
        assert fcr.stability_selection(fcr.BuckleyJamesBAR(), X, y, 12).equals(expected)


@pytest.mark.usefixtures("dask_backend")
def test_fit_many_recovers_from_crash_of_one_worker(tmp_path):
    X, outcomes, expected_models = make_batch(40)
    # The scale identifies the outcome whose worker crashes, and changes no coefficient.
    outcomes[20]["time"] *= 1024
    crash_marker = tmp_path / "crashed"

    def crash_once(dataset):
        if dataset.outcome.lower.max() > 1024 and not crash_marker.exists():
            crash_marker.touch()
            os._exit(1)

    models = fcr.fit_many(make_instrumented_estimator(crash_once), X, outcomes)
    assert crash_marker.exists()
    for model, expected in zip(models, expected_models, strict=True):
        assert_same_model(model, expected)


@pytest.mark.usefixtures("dask_backend")
def test_fit_many_recovers_from_crash_of_every_worker_that_holds_x(client):
    X, outcomes, expected_models = make_batch(6)
    initial_process_ids = set(client.run(os.getpid).values())

    def crash_initial_worker(dataset):
        if os.getpid() in initial_process_ids:
            os._exit(1)

    models = fcr.fit_many(make_instrumented_estimator(crash_initial_worker), X, outcomes)
    for model, expected in zip(models, expected_models, strict=True):
        assert_same_model(model, expected)
        assert model.process_id_ not in initial_process_ids


@pytest.mark.usefixtures("dask_backend")
@pytest.mark.parametrize("crashing_receipt", [0, 1], ids=["first_worker", "second_worker"])
def test_fit_many_recovers_from_crash_while_worker_receives_x(crashing_receipt, tmp_path):
    X, outcomes, expected_models = make_batch(6)
    client_process_id = os.getpid()

    def count_receipt():
        if os.getpid() == client_process_id:
            return
        receipt = len(list(tmp_path.iterdir()))
        (tmp_path / str(receipt)).touch()
        if receipt == crashing_receipt:
            os._exit(1)

    class CrashingEstimator(fcr.CoxElasticNet):
        def __setstate__(self, state):
            count_receipt()
            fcr.CoxElasticNet.__setstate__(self, state)

    models = fcr.fit_many(CrashingEstimator(), X, outcomes)
    assert (tmp_path / str(crashing_receipt)).exists()
    for model, expected in zip(models, expected_models, strict=True):
        assert_same_model(model, expected)


def test_fit_many_scales_up_adaptive_cluster_without_workers():
    X, outcomes, expected_models = make_batch(2)
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": 60}
    with LocalCluster(n_workers=0, processes=False, protocol="tcp", **options) as cluster:
        cluster.adapt(minimum=0, maximum=1, interval="100ms", wait_count=100)
        with Client(cluster), joblib.parallel_config(backend="dask"):
            models = fcr.fit_many(fcr.CoxElasticNet(), X, outcomes)
    assert_same_model(models[1], expected_models[1])


def map_strided_view(path, mode):
    return np.load(path, mode)[100:, 1::2]


@pytest.mark.usefixtures("dask_backend")
def test_memory_maps_are_sent_by_path_unless_copy_on_write(client, tmp_path):
    values, y = make_base_data(2000, 200)
    np.save(tmp_path / "X.npy", values)
    read_only = map_strided_view(tmp_path / "X.npy", "r")
    copy_on_write = map_strided_view(tmp_path / "X.npy", "c")
    copy_on_write[:, 0] = 0
    calls = np.random.default_rng(0).integers(3, size=(1900, 2000)).astype(np.int8)
    to_bed(tmp_path / "cohort.bed", calls)
    stacked = fcr.hstack([read_only, fcr.genotypes(tmp_path / "cohort.bed")])

    outcomes = {"a": y[100:], "b": y[:1900]}
    for name, X, is_sent_by_path in [
        ("read_only", read_only, True),
        ("stacked", stacked, True),
        ("copy_on_write", copy_on_write, False),
    ]:
        payload = pickle.dumps(MemmapPayload(X, find_shared_paths(X, client)), protocol=5)
        assert (len(payload) < 50_000) == is_sent_by_path
        estimator = fcr.CoxElasticNet(alpha=0.05)
        models = fcr.fit_many(estimator, X, outcomes, checkpoint=tmp_path / name)
        assert_same_model(models["a"], estimator.fit(X, outcomes["a"]), 1e-6)


@pytest.mark.usefixtures("dask_backend")
def test_memory_map_of_replaced_file_is_not_sent_by_path(client, tmp_path):
    values, _ = make_base_data(2000, 200)
    np.save(tmp_path / "X.npy", values)
    X = map_strided_view(tmp_path / "X.npy", "r")
    assert find_shared_paths(X, client)
    np.save(tmp_path / "replacement.npy", -values)
    (tmp_path / "replacement.npy").replace(tmp_path / "X.npy")
    assert not find_shared_paths(X, client)
