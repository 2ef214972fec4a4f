"""Saving and loading of fitted estimators. See docs/file-format.md."""

import os
from typing import Any

import numpy as np

from .._estimators.base import SurvivalEstimator
from .._estimators.buckley_james import BuckleyJamesBAR
from .._estimators.competing_risks import CauseSpecific, FineGray
from .._estimators.competing_risks.base import CompetingRisksEstimator
from .._estimators.linear_estimator import LinearEstimator
from . import migrations
from .archive import ArchiveReader, Section, open_archive, write_archive
from .saved_terms import import_terms
from .schema import SCHEMAS, VERSION, export_state, import_state
from .validation import check_fields, check_saved_terms

_COMPETING_RISKS_TYPES = frozendict(CauseSpecific=CauseSpecific, FineGray=FineGray)
_SAVEABLE_TYPES = frozenset(
    [*_COMPETING_RISKS_TYPES.values(), *(schema.estimator_type for schema in SCHEMAS.values())]
)


def check_saveable(estimator: SurvivalEstimator) -> None:
    """Raise if `load` couldn't rebuild the estimator's type or would reject its parameters."""
    for estimator_type in type(estimator), type(estimator._linear_estimator):
        if estimator_type not in _SAVEABLE_TYPES:
            raise TypeError(
                f"{estimator_type.__name__} is a subclass, which load can't rebuild. Use pickle."
            )
    estimator._check_parameters(will_fit=False)


def save_model(
    estimator: SurvivalEstimator, path: str | os.PathLike[str], **extra_sections: Section
) -> None:
    linear_estimators = estimator._get_fitted_estimators()
    check_saveable(estimator)
    parameters = estimator.get_params(deep=False)
    if isinstance(estimator, LinearEstimator):
        fitted = _export_fields(estimator)
    else:
        parameters["estimator"] = _export_parameters(estimator._linear_estimator)
        models = [[*_export_parameters(each), _export_fields(each)] for each in linear_estimators]
        fitted = {"models": models}
    sections = {"parameters": parameters, "fitted": fitted, **extra_sections}
    write_archive(path, VERSION, type(estimator).__name__, sections)


def _export_parameters(estimator: LinearEstimator) -> list[Any]:
    return [type(estimator).__name__, estimator.get_params()]


def _export_fields(estimator: LinearEstimator) -> Section:
    """The fields are validated, so that `save` never writes a file that `load` rejects."""
    schema = SCHEMAS[type(estimator).__name__]
    state = estimator._get_state()
    values = export_state(schema, state)
    check_saved_terms(values["encoding"])
    check_fields(schema, values, state.linear.terms)
    if not state.curves.can_extrapolate_hazard:
        return migrations.restore_null_fields(values)
    return values


def load(path: str | os.PathLike[str]) -> Any:
    """Read a model that its ``save`` method wrote, in this or any earlier version.

    The file contains no pickle, so loading it executes no code from it.

    Parameters
    ----------
    path : str or path-like
        The file.

    Returns
    -------
    estimator
        The fitted model.

    Raises
    ------
    ValueError
        If the file is truncated, damaged, not a saved model, too large, or from a newer version.

    Examples
    --------
    >>> X, y, _ = fcr.datasets.make_cox(500, 20, coef=[1, 0, 0, -1])
    >>> fcr.CoxAdaptiveElasticNet().fit(X, y).save("model.fcr")
    >>> fcr.load("model.fcr").used_features_
    ['x0', 'x3']
    """
    with open_archive(path, VERSION) as reader:
        return _read_estimator(reader)


def load_with_section(path: str | os.PathLike[str], name: str) -> tuple[SurvivalEstimator, Section]:
    """Also read one of the `extra_sections` of `save_model`."""
    with open_archive(path, VERSION) as reader:
        return _read_estimator(reader), reader.read_section(name)


def _read_estimator(reader: ArchiveReader) -> SurvivalEstimator:
    name = reader.estimator_name
    if name not in SCHEMAS and name not in _COMPETING_RISKS_TYPES:
        raise ValueError(f"it contains an unknown estimator, {name!r}")
    parameters = reader.read_section("parameters")
    values = reader.read_section("fitted")
    if name in _COMPETING_RISKS_TYPES:
        return _import_competing_risks(reader.version, name, parameters, values)
    if reader.version > 1:
        return _import_linear(reader.version, name, parameters, values)

    parameters, values = migrations.upgrade_version_1(parameters, values)
    estimator = _import_linear(reader.version, name, parameters, values)
    if isinstance(estimator, BuckleyJamesBAR):
        estimator.imputed_response_ = np.asarray(values["imputed_response"], np.float64)
    return estimator


def _import_parameters(name: str, parameters: Section) -> LinearEstimator:
    estimator = SCHEMAS[name].estimator_type()
    estimator.__dict__.update({key: parameters[key] for key in estimator.get_params()})
    estimator._check_parameters(will_fit=False)
    return estimator


def _import_linear(
    version: int, name: str, parameters: Section, values: Section
) -> LinearEstimator:
    if version < 3:
        parameters, values = migrations.upgrade_version_2(parameters, values)
    estimator = _import_parameters(name, parameters)
    if had_null_fields := migrations.has_null_fields(values):
        values = migrations.fill_null_fields(values)
    check_saved_terms(values["encoding"])
    terms = import_terms(values["encoding"])
    check_fields(SCHEMAS[name], values, terms)
    state = import_state(SCHEMAS[name], values, terms)
    if had_null_fields:
        state = state.replace_fields("curves", can_extrapolate_hazard=False)
    estimator._state_ = state
    return estimator


def _import_competing_risks(
    version: int, name: str, parameters: Section, values: Section
) -> CompetingRisksEstimator:
    parameters["estimator"] = _import_parameters(*parameters["estimator"])
    if version < 3 and name == "FineGray":
        parameters["censoring"] = "marginal"
    wrapper = _COMPETING_RISKS_TYPES[name](**parameters)
    wrapper._check_parameters(will_fit=False)
    estimators = [_import_linear(version, *model) for model in values["models"]]

    causes = [estimator._get_state().training.cause for estimator in estimators]
    labels = list(dict.fromkeys(cause.label for cause in causes if cause is not None))
    layouts = {(type(each), each.n_features_in_, *(each.strata_ or ())) for each in estimators}
    if causes != wrapper._select_causes(labels) or len(layouts) != 1:
        raise ValueError("the field 'models' is invalid; expected one matching model per cause")
    wrapper._set_fitted_estimators(estimators)
    return wrapper
