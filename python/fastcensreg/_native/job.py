"""The thread count, cancellation, warnings and progress bar of one call."""

import os
import sys
import time
import warnings
from concurrent.futures import CancelledError
from pathlib import Path
from threading import Event
from typing import Self

lazy from joblib import cpu_count
lazy from tqdm import tqdm

_PROGRESS_DELAY_SECONDS = 2.0
# Warnings are attributed to the first stack frame outside this directory.
_PACKAGE_PREFIX = f"{Path(__file__).parents[1]}{os.sep}"


def _count_threads(n_jobs: int | None) -> int:
    """Interpret `n_jobs` as joblib does: None is 1, -1 is all CPUs, and -2 is all but one."""
    if n_jobs is None:
        return 1
    if n_jobs > 0:
        return int(n_jobs)
    return max(1, cpu_count() + 1 + int(n_jobs))


def _is_interactive() -> bool:
    return "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())


class Job:
    """The context of native calls. A `with` block that exits normally issues its warnings."""

    def __init__(
        self, n_jobs: int | None = None, progress: bool = False, cancel_event: Event | None = None
    ) -> None:
        self.thread_count = _count_threads(n_jobs)
        self.warnings: list[Warning] = []
        self._cancel_event = cancel_event
        self._shows_progress = progress
        self._start_time = time.monotonic()
        self._bar: tqdm | None = None
        self._stage_label = "Fitting"
        self._completed_count = 0
        self._total_count: int | None = None

    def warn(self, message: str, category: type[Warning] = UserWarning) -> None:
        """Defer a warning, so that a batch can count identical ones instead of repeating them."""
        self.warnings.append(category(message))

    def start_stage(self, label: str, total_count: int | None = None) -> None:
        """Without a `total_count` of steps, the progress bar shows the elapsed time."""
        self._close_bar()
        self._stage_label = label
        self._total_count = total_count
        self._completed_count = 0

    def add_progress(self, step_count: int = 1) -> None:
        self._completed_count += step_count
        self.poll()

    def report_progress(self, label: str | None, completed_count: int, total_count: int) -> None:
        """The core calls this every 25 ms. Its `label` is None outside a named stage."""
        if label is not None:
            stage = label, total_count or None
            if stage != (self._stage_label, self._total_count):
                self.start_stage(*stage)
            self._completed_count = completed_count
        self.poll()

    def poll(self) -> None:
        """Raise CancelledError if the cancel event is set, and update the progress bar."""
        if self._cancel_event is not None and self._cancel_event.is_set():
            raise CancelledError
        if self._bar is not None:
            self._bar.update(self._completed_count - self._bar.n)
        elif self._shows_progress and self._has_delay_elapsed():
            self._shows_progress = _is_interactive()
            if self._shows_progress:
                self._open_bar()

    def _has_delay_elapsed(self) -> bool:
        return time.monotonic() - self._start_time >= _PROGRESS_DELAY_SECONDS

    def _open_bar(self) -> None:
        self._bar = tqdm(
            desc=self._stage_label,
            total=self._total_count,
            initial=self._completed_count,
            leave=False,
            miniters=0,
            bar_format=None if self._total_count else "{desc}: {elapsed}",
        )

    def _close_bar(self) -> None:
        if self._bar is not None:
            self._bar.close()
            self._bar = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error_type: type[BaseException] | None, *_: object) -> None:
        self._close_bar()
        if error_type is None:
            for warning in self.warnings:
                warnings.warn(warning, skip_file_prefixes=(_PACKAGE_PREFIX,))
