"""Memory maps of files that have been truncated. Reading past the end would raise SIGBUS."""

import mmap

import numpy as np


def check_not_truncated(array: object) -> None:
    """Check the file behind a NumPy memory map, or behind any view of one."""
    while isinstance(array, np.ndarray) and isinstance(array.base, np.ndarray):
        array = array.base
    if not (isinstance(array, np.memmap) and isinstance(array.base, mmap.mmap)):
        return
    required_size = array.offset + array.nbytes
    if (size := array.base.size()) < required_size:
        raise ValueError(
            f"{array.filename or 'A file'} was truncated to {size:,} bytes after it was "
            f"memory-mapped with {required_size:,}. Restore it, and open it again."
        )
