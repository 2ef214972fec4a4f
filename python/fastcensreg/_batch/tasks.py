"""Tasks, their results, and their division into chunks. A chunk is the unit of scheduling."""

import math
import traceback
from collections.abc import Callable, Iterator, Sequence
from itertools import batched
from queue import Empty, SimpleQueue
from threading import Event
from typing import Any, NamedTuple

from .._native import Job

# Limits on the chunks of tasks that run one at a time.
_MAX_CHUNK_SIZE = 16
_CHUNKS_PER_WORKER = 4
_POLL_INTERVAL_SECONDS = 0.025


class BatchFunction[T](NamedTuple):
    """`run(tasks, jobs)` returns a value or an exception for each task.

    It holds the data that all tasks share, so that a cluster sends them to each worker once.
    """

    run: Callable[[Sequence[T], list[Job]], list[Any]]
    max_tasks_per_call: int


class TaskResult(NamedTuple):
    value: Any  # the exception, if the task failed
    warnings: list[Warning]


# Receives a chunk's task indices and results. A retried task's result replaces its earlier one.
type ResultCallback = Callable[[range, list[TaskResult]], None]


def capture_exception[T](function: Callable[..., T], *arguments: object) -> T | Exception:
    """Return the result of `function`, or the exception that it raises."""
    try:
        return function(*arguments)
    except Exception as error:
        traceback.clear_frames(error.__traceback__)  # their locals would keep the task's data alive
        return error


def run_chunk[T](
    function: BatchFunction[T],
    tasks: Sequence[T],
    thread_count: int = 1,
    cancelled: Event | None = None,
) -> list[TaskResult]:
    results = []
    for call_tasks in batched(tasks, function.max_tasks_per_call, strict=False):
        jobs = [Job(thread_count, cancel_event=cancelled) for _ in call_tasks]
        jobs[0].poll()
        for value, job in zip(function.run(call_tasks, jobs), jobs, strict=True):
            warnings = [] if isinstance(value, Exception) else job.warnings
            results.append(TaskResult(value, warnings))
    return results


def split_into_chunks(task_count: int, max_tasks_per_call: int, worker_count: int) -> list[range]:
    """Return ranges of task indices, such that the workers finish at about the same time.

    Tasks that share a call form the largest equal chunks of which every worker gets as many. Other
    chunks shrink with the number of remaining tasks (guided self-scheduling).
    """
    worker_count = max(worker_count, 1)
    call_count = worker_count * math.ceil(task_count / (worker_count * max_tasks_per_call))
    chunks: list[range] = []
    start = 0
    while start < task_count:
        remaining_count = task_count - start
        if max_tasks_per_call > 1:
            size = math.ceil(remaining_count / (call_count - len(chunks)))
        else:
            size = remaining_count // (_CHUNKS_PER_WORKER * worker_count)
            size = min(max(size, 1), _MAX_CHUNK_SIZE)
        chunks.append(range(start, start + size))
        start += size
    return chunks


def receive_items[T](queue: SimpleQueue[T], count: int, job: Job) -> Iterator[T]:
    """Yield `count` items as they arrive, and poll `job` for cancellation while waiting."""
    while count:
        job.poll()
        try:
            item = queue.get(timeout=_POLL_INTERVAL_SECONDS)
        except Empty:
            continue
        yield item
        count -= 1
