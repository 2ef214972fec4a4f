"""Execution of tasks on a Dask cluster. This module requires Dask, so import it lazily.

It uses the client directly, because joblib aborts the entire call if scattered data are lost.
"""

from collections.abc import Sequence
from concurrent.futures import CancelledError, Future
from contextlib import suppress
from queue import SimpleQueue

import distributed
from distributed import Client

from .._native import Job
from .memmap_payload import MemmapPayload, find_shared_paths, run_payloads
from .tasks import (
    BatchFunction,
    ResultCallback,
    TaskResult,
    capture_exception,
    receive_items,
    split_into_chunks,
)

_MAX_ATTEMPTS = 3


def execute_on_dask[T](
    client: Client,
    function: BatchFunction[T],
    tasks: Sequence[T],
    job: Job,
    on_results: ResultCallback,
) -> None:
    """Dask itself reruns the chunks of a worker that dies.

    It can't if every copy of the shared data is lost too, or if a chunk kills each of its workers.
    The tasks of such a chunk are submitted again, individually.
    """
    thread_count = sum(client.nthreads().values())
    chunks = split_into_chunks(len(tasks), function.max_tasks_per_call, thread_count)
    for _ in range(_MAX_ATTEMPTS):
        if not chunks:
            return
        failed_indices = _execute_chunks(client, function, tasks, chunks, job, on_results)
        chunks = [range(index, index + 1) for index in failed_indices]


def _execute_chunks[T](
    client: Client,
    function: BatchFunction[T],
    tasks: Sequence[T],
    chunks: list[range],
    job: Job,
    on_results: ResultCallback,
) -> list[int]:
    """Make one attempt, and return the indices of the tasks that the cluster failed to run."""
    paths = find_shared_paths((function, tasks), client)
    scattered = _send_to_workers(client, MemmapPayload(function, paths), job)
    executor = client.get_executor(pure=False)
    chunk_by_future = {}
    finished: SimpleQueue[Future[list[TaskResult]]] = SimpleQueue()
    failed_indices: list[int] = []
    try:
        for chunk in chunks:
            payload = MemmapPayload(tasks[chunk.start : chunk.stop], paths)
            future = executor.submit(run_payloads, scattered, payload)
            chunk_by_future[future] = chunk
            future.add_done_callback(finished.put)
        for future in receive_items(finished, len(chunks), job):
            chunk = chunk_by_future.pop(future)
            results = capture_exception(future.result)
            if isinstance(results, CancelledError):
                results = CancelledError("The cluster cancelled this task, or lost its input data.")
            if isinstance(results, Exception):
                failed_indices.extend(chunk)
                results = [TaskResult(results, [])] * len(chunk)
            on_results(chunk, results)
    finally:
        executor.shutdown(wait=False)  # cancels any chunks that are pending after an interrupt
    return failed_indices


def _send_to_workers(client: Client, payload: object, job: Job) -> distributed.Future:
    """Scatter `payload` to one worker, and let every other one fetch it as the input of a task.

    With `broadcast=True`, the scheduler would retry a worker that has died forever.
    """
    scattered = _scatter_with_retries(client, payload)
    finished: SimpleQueue[distributed.Future] = SimpleQueue()
    fetches = [
        client.submit(bool, scattered, workers=[address], allow_other_workers=True, pure=False)
        for address in client.nthreads()
    ]
    for fetch in fetches:
        fetch.add_done_callback(finished.put)
    for _ in receive_items(finished, len(fetches), job):
        pass  # if the payload was lost, the chunks fail too, and are submitted again
    return scattered


def _scatter_with_retries(client: Client, payload: object) -> distributed.Future:
    for _ in range(_MAX_ATTEMPTS - 1):
        # These are raised if the worker dies during the transfer, or just after it.
        with suppress(OSError, KeyError):
            return client.scatter(payload, hash=False)
    return client.scatter(payload, hash=False)
