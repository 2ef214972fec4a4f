"""Cancellation, progress bars and the attribution of warnings."""

import io
import signal
import sys
import threading
from contextlib import contextmanager

import pytest

import fastcensreg as fcr
from fastcensreg._native import job
from tests.support import make_base_data, make_clinic_data

# With `large_data`, these parameters give a fit that lasts until it is interrupted.
LONG_FIT_PARAMETERS = frozendict(criterion="cv", cv=200)


@pytest.fixture(scope="module")
def large_data():
    X, y, _ = fcr.datasets.make_cox(4000, 1000, n_informative=200)
    return X, y


@contextmanager
def expect_keyboard_interrupt(delay):
    """Raise SIGINT after `delay` seconds, and assert that the block raises KeyboardInterrupt.

    A Python thread raises the signal, which it can do only if the solver releases the GIL.
    """
    timer = threading.Timer(delay, signal.raise_signal, [signal.SIGINT])
    previous_handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        timer.start()
        with pytest.raises(KeyboardInterrupt):
            yield
    finally:
        timer.cancel()
        timer.join()
        signal.signal(signal.SIGINT, previous_handler)


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_interrupted_fit_leaves_estimator_unchanged(estimator_type, large_data, n_jobs):
    model = estimator_type().fit(*make_base_data())
    model.set_params(n_jobs=n_jobs, **LONG_FIT_PARAMETERS)
    attributes_before = dict(vars(model))
    with expect_keyboard_interrupt(delay=0.1):
        model.fit(*large_data)
    assert vars(model).keys() == attributes_before.keys()
    assert all(value is attributes_before[name] for name, value in vars(model).items())


def test_interrupted_fit_many_joins_its_threads(estimator_type, large_data):
    X, y = large_data
    threads_before = set(threading.enumerate())
    with expect_keyboard_interrupt(delay=0.1):
        fcr.fit_many(estimator_type(**LONG_FIT_PARAMETERS), X, [y] * 1000, n_jobs=2)
    assert set(threading.enumerate()) <= threads_before


class FakeTerminal(io.StringIO):
    def isatty(self):
        return True


class InterruptingTerminal(FakeTerminal):
    """Raises SIGINT when it is flushed after the first write."""

    def flush(self):
        if self.tell() > 0:
            signal.raise_signal(signal.SIGINT)


def redirect_progress(monkeypatch, terminal, delay):
    """Draw progress bars on `terminal`, for work that lasts at least `delay` seconds."""
    monkeypatch.setattr(sys, "stderr", terminal)
    monkeypatch.setattr(job, "_PROGRESS_DELAY_SECONDS", delay)


def test_progress_bar_is_hidden_when_stderr_is_not_terminal(estimator_type, capfd, monkeypatch):
    monkeypatch.setattr(job, "_PROGRESS_DELAY_SECONDS", 0)
    X, y = make_base_data(5000, 50)
    estimator_type().fit(X, y)
    fcr.fit_many(estimator_type(), X, [y] * 2)
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(
    ("delay", "parameters"),
    [(1000, {}), (0, {"progress": False})],
    ids=["before_delay", "progress_false"],
)
def test_progress_bar_is_hidden_on_terminal(delay, parameters, monkeypatch):
    X, y = make_base_data()
    terminal = FakeTerminal()
    redirect_progress(monkeypatch, terminal, delay)
    fcr.fit_many(fcr.CoxElasticNet(**parameters), X, [y] * 7)
    assert terminal.getvalue() == ""


def test_fit_many_shows_one_progress_bar_for_all_fits(monkeypatch):
    X, y = make_base_data()
    terminal = FakeTerminal()
    redirect_progress(monkeypatch, terminal, delay=0)
    fcr.fit_many(fcr.CoxElasticNet(), X, [y] * 7, n_jobs=2)
    updates = terminal.getvalue().strip().split("\r")
    assert all("/7" in update for update in updates)


def test_long_fit_shows_progress_bar(estimator_type, large_data, monkeypatch):
    terminal = InterruptingTerminal()
    redirect_progress(monkeypatch, terminal, delay=0)
    # The timer is a timeout, in case no bar is drawn.
    with expect_keyboard_interrupt(delay=60):
        estimator_type(**LONG_FIT_PARAMETERS).fit(*large_data)
    assert "00:0" in terminal.getvalue()


def test_fit_warning_is_attributed_to_caller(estimator_type):
    X, y = make_base_data()
    with pytest.warns(UserWarning, match="No variable was selected") as caught:
        estimator_type(alpha=100).fit(X, y)
    assert {warning.filename for warning in caught} == {__file__}


def test_predict_warning_is_attributed_to_caller(estimator_type):
    frame, _, y = make_clinic_data()
    model = estimator_type().fit(frame, y)
    with pytest.warns(UserWarning, match="not seen in fit") as caught:
        model.predict(frame.assign(arm="surgery"))
    assert {warning.filename for warning in caught} == {__file__}


def test_fit_many_warning_is_attributed_to_caller():
    X, y = make_base_data()
    with pytest.warns(UserWarning, match="1 of 2 fits failed") as caught:
        fcr.fit_many(fcr.CoxElasticNet(), X, [y, None], n_jobs=2)
    assert {warning.filename for warning in caught} == {__file__}
