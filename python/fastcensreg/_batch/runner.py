"""Running a batch of tasks, with progress, checkpoints and a summary of the warnings."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from typing import Any

from .._native import Job
from .checkpoint import Checkpoint
from .executors import execute_tasks
from .tasks import BatchFunction, TaskResult


def run_tasks[T](
    function: BatchFunction[T],
    tasks: Sequence[T],
    job: Job,
    names: Sequence[Hashable] | None = None,
    checkpoint: Checkpoint | None = None,
) -> list[Any]:
    """Return each task's value, or its exception. A warning identifies its task by `names`."""
    job.start_stage("Fitting", len(tasks))
    results = {} if checkpoint is None else checkpoint.load_results()
    job.add_progress(len(results))
    pending_indices = [index for index in range(len(tasks)) if index not in results]

    def store_results(chunk: range, chunk_results: list[TaskResult]) -> None:
        indices = pending_indices[chunk.start : chunk.stop]
        for index, result in zip(indices, chunk_results, strict=True):
            if index not in results:  # a retried task was counted at its first attempt
                job.add_progress()
            results[index] = result
            if checkpoint is not None:
                checkpoint.save_result(index, result)

    execute_tasks(function, [tasks[index] for index in pending_indices], job, store_results)
    ordered_results = [results[index] for index in range(len(tasks))]
    _summarize_warnings(ordered_results, names or range(len(tasks)), job)
    return [result.value for result in ordered_results]


def _summarize_warnings(results: list[TaskResult], names: Sequence[Hashable], job: Job) -> None:
    """Issue one warning per category, with the number of affected tasks and the first message."""
    warnings_by_category: dict[type[Warning], dict[int, Warning]] = defaultdict(dict)
    for index, result in enumerate(results):
        for warning in result.warnings:
            warnings_by_category[type(warning)].setdefault(index, warning)
    for category, warning_by_task in warnings_by_category.items():
        first_index = min(warning_by_task)
        job.warn(
            f"{len(warning_by_task)} of {len(results)} fits warned. "
            f"Fit {names[first_index]!r}: {warning_by_task[first_index]}",
            category,
        )
