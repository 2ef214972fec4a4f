"""Best-of-several timing. adelie's interpreter imports this, so it must run on Python 3.12."""

import time
from collections.abc import Callable
from typing import NamedTuple


class Timing[Result](NamedTuple):
    seconds: float  # of the fastest call
    result: Result  # of the last call


def time_call[Result](
    call: Callable[[], Result], *, budget_seconds: float = 1.0, wall_clock: bool = False
) -> Timing[Result]:
    """Repeat `call` until the total time reaches `budget_seconds`.

    The default clock is the process's CPU time, which is the least sensitive to other load.
    Multithreaded calls need `wall_clock=True`.
    """
    read_clock = time.perf_counter if wall_clock else time.process_time
    durations: list[float] = []
    while True:
        start_time = read_clock()
        result = call()
        durations.append(read_clock() - start_time)
        if sum(durations) >= budget_seconds:
            return Timing(min(durations), result)
