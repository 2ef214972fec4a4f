"""A directory of the finished fits of a batch."""

import os
import re
from collections.abc import Hashable, Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from sklearn.exceptions import ConvergenceWarning

from .._data.messages import format_items
from .._estimators.base import SurvivalEstimator
from .._estimators.buckley_james import BuckleyJamesBAR
from .._serialization.model_file import check_saveable, load_with_section, save_model
from .batch_context import FitArguments
from .digests import DIGEST_LENGTH, Digester
from .legacy_digests import LEGACY_PICKLE_PROTOCOLS, LegacyDigester
from .tasks import TaskResult


class _FitKey(NamedTuple):
    """The digests that form a file's name."""

    parameters: str
    shared_data: str
    outcome_name: str
    outcome_data: str


_KEY_PATTERN = "-".join([f"([0-9a-f]{{{DIGEST_LENGTH}}})"] * len(_FitKey._fields))
_TEMPORARY_FILE_NAME = re.compile(r"\.[0-9a-f]{32}\.tmp")


def _parse_keys(file_names: list[str], suffix: str) -> set[_FitKey]:
    matches = map(re.compile(_KEY_PATTERN + re.escape(suffix)).fullmatch, file_names)
    return {_FitKey(*match.groups()) for match in matches if match}


class _FileNames:
    """The file name of each fit of a batch, under one version of the digests."""

    def __init__(
        self,
        digester: Digester,
        estimator: SurvivalEstimator,
        shared_arguments: FitArguments,
        names: Sequence[Hashable],
        tasks: Sequence[FitArguments],
    ) -> None:
        self._suffix = digester.file_suffix
        self._names = names
        self._parameter_digest = digester.digest_parameters(estimator)
        self._shared_data_digest = digester.digest_arguments(shared_arguments)
        self._keys = [
            _FitKey(
                parameters=self._parameter_digest,
                shared_data=self._shared_data_digest,
                outcome_name=digester.digest_values(str(name), isinstance(name, str)),
                outcome_data=digester.digest_arguments(task),
            )
            for name, task in zip(names, tasks, strict=True)
        ]

    def get_file_name(self, index: int) -> str:
        return "-".join(self._keys[index]) + self._suffix

    def describe_difference(self, file_names: list[str]) -> str | None:
        """Describe how the inputs of the existing files differ from those of this batch."""
        saved_keys = _parse_keys(file_names, self._suffix)
        if any(key.parameters != self._parameter_digest for key in saved_keys):
            return "other parameters"
        if any(key.shared_data != self._shared_data_digest for key in saved_keys):
            return "other data"
        stale_outcomes = {key.outcome_name for key in saved_keys - set(self._keys)}
        changed_names = [
            name
            for name, key in zip(self._names, self._keys, strict=True)
            if key.outcome_name in stale_outcomes
        ]
        if changed_names:
            return f"other data for the outcomes {format_items(changed_names)}"
        return None


class Checkpoint:
    """Each fit is one saved model, whose file name identifies all of its inputs.

    No file depends on another, so the directory is consistent whenever a process is killed.
    """

    def __init__(
        self,
        directory: str | os.PathLike[str],
        estimator: SurvivalEstimator,
        shared_arguments: FitArguments,
        names: Sequence[Hashable],
        tasks: Sequence[FitArguments],
    ) -> None:
        check_saveable(estimator)
        self._estimator = estimator
        self._task_count = len(tasks)
        self._directory = Path(directory)
        self._directory.mkdir(parents=True, exist_ok=True)
        file_names = os.listdir(self._directory)

        inputs = estimator, shared_arguments, names, tasks
        self._file_names = self._find_consistent_names([Digester()], inputs, file_names)
        self._readable_file_names = [self._file_names]
        if _parse_keys(file_names, LegacyDigester.file_suffix):
            digesters = map(LegacyDigester, LEGACY_PICKLE_PROTOCOLS)
            legacy_names = self._find_consistent_names(digesters, inputs, file_names)
            self._readable_file_names.append(legacy_names)
        for file_name in filter(_TEMPORARY_FILE_NAME.fullmatch, file_names):
            (self._directory / file_name).unlink(missing_ok=True)  # from an interrupted save

    def _find_consistent_names(
        self, digesters: Iterable[Digester], inputs: tuple[Any, ...], file_names: list[str]
    ) -> _FileNames:
        """Use the first of `digesters` under which the existing files have this batch's inputs."""
        differences = []
        for digester in digesters:
            names = _FileNames(digester, *inputs)
            if (difference := names.describe_difference(file_names)) is None:
                return names
            differences.append(difference)
        raise ValueError(
            f"checkpoint={os.fspath(self._directory)!r} was written with {differences[0]}. Pass a "
            "new directory for this batch, or delete that one."
        )

    def load_results(self) -> dict[int, TaskResult]:
        """Return the saved results by task index. A missing or corrupt file has no entry."""
        results = {}
        for index in range(self._task_count):
            for names in self._readable_file_names:
                with suppress(FileNotFoundError, ValueError):
                    results[index] = self._load_result(names.get_file_name(index))
                    break
        return results

    def _load_result(self, file_name: str) -> TaskResult:
        model, extras = load_with_section(self._directory / file_name, "batch")
        # The parameters are this call's: n_jobs may differ, and a file can't store a splitter.
        model.__dict__.update(vars(self._estimator._copy_estimator()))
        for linear_model, response in zip(
            model._get_fitted_estimators(), extras["imputed_response"], strict=True
        ):
            linear_model.__dict__.update(vars(self._estimator._linear_estimator._copy_estimator()))
            if isinstance(linear_model, BuckleyJamesBAR):
                linear_model.imputed_response_ = response
        return TaskResult(model, [_restore_warning(*saved) for saved in extras["warnings"]])

    def save_result(self, index: int, result: TaskResult) -> None:
        """A failure may be transient, so it is not saved, and the next run retries it."""
        model = result.value
        if isinstance(model, Exception):
            return
        extras = {
            "warnings": [[type(warning).__name__, str(warning)] for warning in result.warnings],
            "imputed_response": [
                getattr(linear_model, "imputed_response_", None)
                for linear_model in model._get_fitted_estimators()
            ],
        }
        save_model(model, self._directory / self._file_names.get_file_name(index), batch=extras)


def _restore_warning(category_name: str, message: str) -> Warning:
    if category_name == ConvergenceWarning.__name__:
        return ConvergenceWarning(message)
    return UserWarning(message)
