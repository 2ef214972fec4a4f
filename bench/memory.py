"""This process's memory use, read from Linux's /proc."""

import ctypes
import re
from collections.abc import Callable
from pathlib import Path


def read_resident_bytes() -> int:
    return _read_status_bytes("VmRSS")


def measure_extra_memory[Result](call: Callable[[], Result]) -> tuple[int, Result]:
    """Return the increase in peak resident bytes during `call`, and its result."""
    # Release freed pages first: reusing them would not raise the peak.
    ctypes.CDLL(None).malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")  # resets VmHWM, the peak
    initial_peak = _read_status_bytes("VmHWM")
    result = call()
    return _read_status_bytes("VmHWM") - initial_peak, result


def _read_status_bytes(field: str) -> int:
    status = Path("/proc/self/status").read_text()
    (kilobytes,) = re.findall(rf"{field}:\s*(\d+)", status)
    return 1024 * int(kilobytes)
