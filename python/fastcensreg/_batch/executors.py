"""Execution of tasks on joblib's active backend."""

from collections.abc import Sequence
from queue import SimpleQueue
from threading import Event, Thread

from joblib.parallel import (
    LokyBackend,
    MultiprocessingBackend,
    Parallel,
    ParallelBackendBase,
    delayed,
    get_active_backend,
)

from .._native import Job
from .tasks import (
    BatchFunction,
    ResultCallback,
    TaskResult,
    receive_items,
    run_chunk,
    split_into_chunks,
)
lazy from .dask_executor import execute_on_dask
lazy from .memmap_payload import MemmapPayload, find_shared_paths, run_payloads


def execute_tasks[T](
    function: BatchFunction[T], tasks: Sequence[T], job: Job, on_results: ResultCallback
) -> None:
    """Run every task. `on_results` is called on the calling thread, as each chunk finishes."""
    backend, _ = get_active_backend(prefer="threads")
    if hasattr(backend, "client"):
        backend.effective_n_jobs(-1)  # makes an adaptive cluster with no workers scale up
        execute_on_dask(backend.client, function, tasks, job, on_results)
    elif getattr(backend, "uses_threads", False):
        _execute_on_threads(function, tasks, job, on_results)
    else:
        _execute_on_joblib(backend, function, tasks, job, on_results)


def _execute_on_threads[T](
    function: BatchFunction[T], tasks: Sequence[T], job: Job, on_results: ResultCallback
) -> None:
    """Plain threads inherit the caller's daemon flag. A ThreadPoolExecutor's would delay exit."""
    chunks = split_into_chunks(len(tasks), function.max_tasks_per_call, job.thread_count)
    threads_per_task = max(job.thread_count // max(len(tasks), 1), 1)
    pending_chunks = iter(chunks)
    cancelled = Event()
    finished: SimpleQueue[tuple[range, list[TaskResult]] | BaseException] = SimpleQueue()

    def run_worker() -> None:
        try:
            for chunk in pending_chunks:
                chunk_tasks = tasks[chunk.start : chunk.stop]
                finished.put((chunk, run_chunk(function, chunk_tasks, threads_per_task, cancelled)))
        except BaseException as error:
            finished.put(error)

    threads = [Thread(target=run_worker) for _ in range(min(job.thread_count, len(chunks)))]
    try:
        for thread in threads:
            thread.start()
        for item in receive_items(finished, len(chunks), job):
            if isinstance(item, BaseException):
                raise item
            on_results(*item)
    finally:
        cancelled.set()
        for thread in filter(Thread.is_alive, threads):
            thread.join()


def _execute_on_joblib[T](
    backend: ParallelBackendBase,
    function: BatchFunction[T],
    tasks: Sequence[T],
    job: Job,
    on_results: ResultCallback,
) -> None:
    """For process backends. The workers of a third-party backend may be on other machines."""
    is_local = isinstance(backend, LokyBackend | MultiprocessingBackend)
    paths = find_shared_paths((function, tasks)) if is_local else frozenset()
    payload = MemmapPayload(function, paths)
    chunks = split_into_chunks(len(tasks), function.max_tasks_per_call, job.thread_count)
    calls = (
        delayed(_run_indexed_chunk)(
            chunk, payload, MemmapPayload(tasks[chunk.start : chunk.stop], paths)
        )
        for chunk in chunks
    )
    return_as = "generator_unordered" if backend.supports_return_generator else "list"
    for chunk, results in Parallel(job.thread_count, return_as=return_as)(calls):
        on_results(chunk, results)


def _run_indexed_chunk[T](
    chunk: range, function: MemmapPayload[BatchFunction[T]], tasks: MemmapPayload[Sequence[T]]
) -> tuple[range, list[TaskResult]]:
    return chunk, run_payloads(function, tasks)
