"""Competing-risks data, and the Cox estimator that R's competing-risks models correspond to."""

import numpy as np

import fastcensreg as fcr
from tests.support import make_clinic_data


def make_unpenalized_cox(**params):
    return fcr.CoxElasticNet(alpha=0, ties="breslow", **params)


def make_competing_clinic_data(n_rows=500):
    """Return `make_clinic_data`'s frame, and its event as "relapse" competing with "death"."""
    frame, _, relapse = make_clinic_data(n_rows)
    rng = np.random.default_rng(1)
    death_time = rng.exponential(3 / np.exp(frame["smoker"].to_numpy(float)))
    cause = np.select(
        [death_time < relapse["time"], relapse["event"]], ["death", "relapse"], default="none"
    )
    time = np.minimum(death_time, relapse["time"])
    return frame, fcr.competing_risks(time, cause, censored="none")


def make_incomplete_clinic_data():
    """Return `make_competing_clinic_data` with every eleventh age missing."""
    frame, y = make_competing_clinic_data()
    frame.loc[::11, "age"] = np.nan
    return frame, y


def make_clinic_estimator(model_type, cox_type):
    """Return a FineGray of "relapse" or a CauseSpecific, with imputation, a spline and groups."""
    cox = cox_type(missing="impute", splines={"age": 3}, feature_groups="terms")
    if model_type is fcr.FineGray:
        return fcr.FineGray(cox, "relapse")
    return fcr.CauseSpecific(cox)


def get_cause_kwargs(model, cause):
    """Return the `cause` argument that a CauseSpecific's methods need and a FineGray's lack."""
    if isinstance(model, fcr.CauseSpecific):
        return {"cause": cause}
    return {}
