"""Effects on the host process: imports, the GIL, fork, memory exhaustion and shutdown."""

import multiprocessing
import os
import sys
import sysconfig

import pytest

import fastcensreg as fcr
from tests.support import (
    HAS_SANITIZER,
    assert_same_model,
    make_base_data,
    parametrize_cases,
    run_python,
)


def test_import_does_not_load_sklearn_scipy_pandas_or_matplotlib():
    stdout, _ = run_python("""
        import sys
        import fastcensreg

        print({"sklearn", "scipy", "pandas", "matplotlib"} & sys.modules.keys())
    """)
    assert stdout == "set()\n"


def test_fit_and_predict_do_not_import_upper_layers():
    stdout, _ = run_python("""
        import sys
        import fastcensreg as fcr

        X, y, _ = fcr.datasets.make_cox(200, 5)
        for estimator_type in fcr.CoxElasticNet, fcr.CoxAdaptiveElasticNet, fcr.BuckleyJamesBAR:
            model = estimator_type().fit(X, y)
            model.predict(X)
            model.predict_survival(X, [0.5])
            model.score(X, y)
        X, y, _ = fcr.datasets.make_competing(200, 5)
        fcr.FineGray(fcr.CoxElasticNet(), 1).fit(X, y).predict_incidence(X, [0.5])
        fcr.CauseSpecific(fcr.CoxElasticNet()).fit(X, y).predict_incidence(X, [0.5], 1)
        layers = "_inference", "_evaluation", "_reporting", "_batch", "_serialization"
        print([name for name in layers if f"fastcensreg.{name}" in sys.modules])
        model.summary()
        print("fastcensreg._reporting" in sys.modules)
    """)
    assert stdout == "[]\nTrue\n"


@pytest.mark.skipif(
    not sysconfig.get_config_var("Py_GIL_DISABLED"), reason="needs a free-threaded build of Python"
)
def test_importing_extension_leaves_gil_disabled(monkeypatch):
    # PYTHON_GIL would override the extension's declaration.
    monkeypatch.delenv("PYTHON_GIL", raising=False)
    stdout, _ = run_python("""
        import sys
        import fastcensreg._native._core

        print(sys._is_gil_enabled())
    """)
    assert stdout == "False\n"


def fit_with_two_threads(estimator_type):
    X, y = make_base_data()
    [model] = fcr.fit_many(estimator_type(criterion="cv"), X, [y], n_jobs=2)
    return model


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no fork")
@pytest.mark.skipif("tsan" in os.environ.get("LD_PRELOAD", ""), reason="TSan doesn't support fork")
def test_forked_process_can_fit_after_multithreaded_fit(estimator_type):
    expected = fit_with_two_threads(estimator_type)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        model = pool.apply_async(fit_with_two_threads, [estimator_type]).get(timeout=60)
    assert_same_model(model, expected)


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="needs an enforced RLIMIT_AS")
@pytest.mark.skipif(HAS_SANITIZER, reason="sanitizers reserve terabytes of address space")
def test_memory_exhaustion_raises_memory_error_and_preserves_model(monkeypatch):
    # malloc must unmap freed memory, or a fit could reuse it without reaching the limit.
    monkeypatch.setenv("MALLOC_MMAP_THRESHOLD_", "65536")
    monkeypatch.setenv("MALLOC_ARENA_MAX", "1")
    stdout, _ = run_python("""
        import resource
        import psutil
        import fastcensreg as fcr

        X, y, _ = fcr.datasets.make_cox(300_000, 8)
        soft_limit, hard_limit = resource.getrlimit(resource.RLIMIT_AS)
        for estimator_type in [fcr.CoxAdaptiveElasticNet, fcr.BuckleyJamesBAR]:
            for n_jobs in [1, 2]:
                model = estimator_type(criterion="cv", n_jobs=n_jobs).fit(X[:500], y[:500])
                last_coef = model.coef_
                failure_count = 0
                for available_mebibytes in [0, 20, 40, 50]:
                    limit = psutil.Process().memory_info().vms + available_mebibytes * 2**20
                    resource.setrlimit(resource.RLIMIT_AS, (limit, hard_limit))
                    try:
                        last_coef = model.fit(X, y).coef_
                    except MemoryError:
                        failure_count += 1
                    resource.setrlimit(resource.RLIMIT_AS, (soft_limit, hard_limit))
                print(failure_count > 0 and (model.coef_ == last_coef).all())
    """)
    assert stdout.split() == ["True"] * 4


@pytest.mark.slow
@parametrize_cases(
    "statement", {"fit": "model.fit(X, y)", "fit_many": "fcr.fit_many(model, X, [y] * 10_000)"}
)
@pytest.mark.parametrize("row_count", [300, 50_000])
def test_interpreter_exits_cleanly_while_daemon_thread_fits(statement, row_count):
    stdout, stderr = run_python(f"""
        import threading
        import time
        import fastcensreg as fcr

        class SlowFinalizer:
            def __del__(self, sleep=time.sleep):
                sleep(0.2)

        def fit_repeatedly():
            while True:
                {statement}

        X, y, _ = fcr.datasets.make_cox({row_count}, 50)
        model = fcr.CoxElasticNet(n_jobs=2).fit(X[:100], y[:100])
        threading.Thread(target=fit_repeatedly, daemon=True).start()
        # This prolongs finalization, so that the thread requests the GIL during it.
        time.slow_finalizer = SlowFinalizer()
        time.sleep(0.2)
        print("done")
    """)
    assert stdout == "done\n"
    assert stderr == ""
