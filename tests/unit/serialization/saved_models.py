"""Write the test models of the current file format, with their expected outputs, to saved/.

    python -m tests.unit.serialization.saved_models

Run it once for each new format version. Never rewrite the files of a released version.
"""

import json
from pathlib import Path

import numpy as np
import pandas as pd

import fastcensreg as fcr
from fastcensreg._serialization.schema import VERSION
from tests.support import make_clinic_data

SAVED_DIRECTORY = Path(__file__).parent / "saved"
NEW_ROWS = pd.DataFrame(
    {
        "age": [55.0, 71.0],
        "stage": ["mid", "high"],
        "visits": [2, 5],
        "arm": ["drug", "placebo"],
        "noise": [0.3, -1.0],
    }
)
TIMES = [0.1, 0.5, 2]


def get_model_path(version, model_type):
    """The model's expected outputs are in the file with the same stem and the suffix .json."""
    return SAVED_DIRECTORY / str(version) / f"{model_type.__name__}.fcr"


def get_new_row_strata(model):
    return None if isinstance(model, fcr.BuckleyJamesBAR) else [True, False]


def compute_outputs(model):
    """Return the outputs that every later release must reproduce after loading the model."""
    strata = get_new_row_strata(model)
    return {
        "names": model.summary().index.tolist(),
        "summary": model.summary().to_numpy().tolist(),
        "predict": model.predict(NEW_ROWS).tolist(),
        "survival": model.predict_survival(NEW_ROWS, TIMES, strata).tolist(),
        "median": model.predict_median(NEW_ROWS, strata).tolist(),
    }


def compute_competing_risks_outputs(model):
    arguments = {} if isinstance(model, fcr.FineGray) else {"cause": "relapse"}
    return {
        "coef": model.summary()["coef"].tolist(),
        "incidence": model.predict_incidence(NEW_ROWS, TIMES, **arguments).tolist(),
    }


def write_model(model, outputs):
    path = get_model_path(VERSION, type(model))
    model.save(path)
    path.with_suffix(".json").write_text(json.dumps(outputs) + "\n")


def write_single_event_models():
    frame, _, y = make_clinic_data(120)
    strata = frame.pop("smoker")
    for model in [
        fcr.CoxElasticNet(penalty_factor={"stage": 0}).fit(frame, y, strata=strata),
        fcr.CoxAdaptiveElasticNet(penalty_factor={"stage": 0}).fit(frame, y, strata=strata),
        fcr.BuckleyJamesBAR(penalty_factor={"stage": 0}).fit(frame, y),
    ]:
        write_model(model, compute_outputs(model))


def write_competing_risks_models():
    frame, _, y = make_clinic_data(120)
    frame = frame.drop(columns="smoker")
    frame.loc[::9, "age"] = None
    causes = np.where(y["event"], np.resize(["relapse", "death"], len(y)), "none")
    outcome = fcr.competing_risks(y["time"], causes, "none")
    estimator = fcr.CoxElasticNet(alpha=0.02, missing="indicator", splines={"age": 3})
    for model in [fcr.FineGray(estimator, "relapse"), fcr.CauseSpecific(estimator)]:
        model.fit(frame, outcome)
        write_model(model, compute_competing_risks_outputs(model))


if __name__ == "__main__":
    # This raises FileExistsError if the version's files were already written.
    (SAVED_DIRECTORY / str(VERSION)).mkdir()
    write_single_event_models()
    write_competing_risks_models()
