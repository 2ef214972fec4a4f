"""The estimator and the data that all tasks of a batch share."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from joblib.parallel import get_active_backend
from sklearn.base import clone

from .._data.checks.alignment import check_aligned
from .._data.covariates import Covariates, PreprocessingOptions, read_covariates
from .._data.dataset import Dataset, read_dataset, read_row_parameters
from .._data.parameters import N_JOBS
from .._estimators.base import SurvivalEstimator
from .._estimators.fitting import (
    FitTask,
    build_fit_task,
    get_preprocessing_options,
    solve_fit_tasks,
    store_fit_results,
)
from .._native import Job, core
from .tasks import capture_exception

# Arguments of `fit` by name, as the user passed them. `fit_many` adds "rows".
type FitArguments = dict[str, Any]
type FitResult = SurvivalEstimator | Exception

_ROW_PARAMETER_NAMES = ("groups", "strata", "offset")
_FIT_PARAM_NAMES = ("sample_weight", *_ROW_PARAMETER_NAMES)
# The fits in one call of the core share their passes over X. More than this would gain little.
_MAX_FITS_PER_CALL = 32
# They are all in memory at once, with their folds. These are one fit's bytes, and a call's limit.
_BYTES_PER_ROW = 900
_BYTES_PER_COLUMN = 300
_MAX_BYTES_PER_CALL = 350_000_000


class BatchContext:
    """A validated clone of the estimator, and the shared arguments of `fit`.

    The shared data are read once per process. A pickle holds only the user's arguments.
    """

    def __init__(self, estimator: SurvivalEstimator, fit_params: FitArguments) -> None:
        if not isinstance(estimator, SurvivalEstimator):
            raise TypeError(
                f"estimator must be an instance of one of fastcensreg's estimators, not "
                f"{estimator!r}."
            )
        if unknown_names := fit_params.keys() - set(_FIT_PARAM_NAMES):
            raise TypeError(
                f"fit_params may contain {', '.join(_FIT_PARAM_NAMES)}, but not "
                f"{min(unknown_names)!r}."
            )
        self.estimator: SurvivalEstimator = clone(estimator)
        self.estimator._check_parameters()
        self.linear_estimator = self.estimator._linear_estimator
        self.linear_estimator._curves_type.check_strata_and_offset(
            fit_params.get("strata"), fit_params.get("offset")
        )
        self.fit_params: FitArguments = {"sample_weight": None} | fit_params
        self.shared_arguments: FitArguments = {}
        self._shares_covariates = False
        self._covariates: Covariates | None = None
        self._dataset: Dataset | None = None

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_covariates": None, "_dataset": None}

    @property
    def preprocessing_options(self) -> PreprocessingOptions:
        return get_preprocessing_options(self.estimator)

    @property
    def max_fits_per_call(self) -> int:
        covariates = self._covariates
        if covariates is None or not core.should_batch_fits(covariates.design):
            return 1
        column_count = covariates.terms.column_count
        fit_bytes = _BYTES_PER_ROW * covariates.row_count + _BYTES_PER_COLUMN * column_count
        return min(max(_MAX_BYTES_PER_CALL // fit_bytes, 1), _MAX_FITS_PER_CALL)

    def create_job(self, n_jobs: int | None) -> Job:
        """The default of `n_jobs` is joblib's setting, or else the estimator's."""
        N_JOBS.check("n_jobs", n_jobs)
        _, configured_n_jobs = get_active_backend()
        n_jobs = n_jobs or configured_n_jobs or self.linear_estimator.n_jobs
        return Job(n_jobs, self.linear_estimator.progress)

    def share_arguments(
        self, arguments: FitArguments, job: Job, uses_all_rows: bool = True
    ) -> None:
        """Validate the shared arguments, so that an error is raised once and not in every task.

        `uses_all_rows` is false if every task has a row subset: other rows may then be invalid.
        """
        check_aligned(**arguments)
        self.shared_arguments = arguments
        self._shares_covariates = uses_all_rows and {"X", "sample_weight"} <= arguments.keys()
        if covariates := self._get_shared_covariates(job):
            read_row_parameters(covariates.weights, *map(arguments.get, _ROW_PARAMETER_NAMES))

    def share_dataset(self, X: Any, y: np.ndarray, job: Job) -> Dataset:
        """Share every argument, for tasks that differ only in their rows."""
        self.share_arguments({"X": X, "y": y} | self.fit_params, job)
        return self.get_shared_dataset(job)

    def _get_shared_covariates(self, job: Job) -> Covariates | None:
        if self._shares_covariates and self._covariates is None:
            X = self.shared_arguments["X"]
            sample_weight = self.shared_arguments["sample_weight"]
            self._covariates = read_covariates(X, sample_weight, self.preprocessing_options, job)
        return self._covariates

    def get_shared_dataset(self, job: Job) -> Dataset:
        if self._dataset is None:
            self._dataset = self.read_task_dataset({}, job)
        return self._dataset

    def read_task_dataset(self, task: FitArguments, job: Job) -> Dataset:
        """Read the data of a task that uses all rows, with the shared covariates if any."""
        arguments = self.shared_arguments | task
        arguments.pop("rows", None)
        covariates = self._get_shared_covariates(job)
        return read_dataset(
            job=job, options=self.preprocessing_options, covariates=covariates, **arguments
        )

    def fit_models[T](
        self, read_data: Callable[[T, Job], Dataset], tasks: Sequence[T], jobs: list[Job]
    ) -> list[FitResult]:
        """Fit the tasks in one call of the core. Their datasets must share one design."""

        def build_task(task: T, job: Job) -> FitTask:
            return build_fit_task(self.estimator._copy_estimator(), read_data(task, job), job)

        fits = [capture_exception(build_task, *pair) for pair in zip(tasks, jobs, strict=True)]
        valid_fits = [fit for fit in fits if isinstance(fit, FitTask)]
        solutions = capture_exception(solve_fit_tasks, valid_fits, jobs[0]) if valid_fits else []
        results: list[FitResult] = []
        for fit, job in zip(fits, jobs, strict=True):
            if isinstance(fit, Exception):
                results.append(fit)
            elif isinstance(solutions, Exception):
                results.append(solutions)
            else:
                results.append(capture_exception(store_fit_results, fit, solutions.pop(0), job))
        return results
