"""Pickling of memory-mapped arrays by path, for worker processes that share the file system.

joblib's own pickling by path is not used: it misreads a transposed or strided view, and ignores
the changes to a copy-on-write map.
"""

import hashlib
import io
import mmap
import os
import pickle
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import cloudpickle
import numpy as np
lazy from distributed import Client

from .tasks import BatchFunction, TaskResult, run_chunk

# A file's content is compared by a digest of evenly spaced samples.
_SAMPLE_COUNT = 64
_SAMPLE_BYTES = 1024


class MemmapPayload[T]:
    """Pickles `content` with a path in place of the bytes of any array that maps one of `paths`.

    It also unpickles as a payload, because workers forward scattered data to each other.
    """

    def __init__(self, content: T, paths: frozenset[str]) -> None:
        self.content = content
        self._paths = paths

    def __reduce__(self) -> tuple[Any, ...]:
        return _load_payload, (self._paths, *self._pickled_content)

    @cached_property
    def _pickled_content(self) -> tuple[bytes, list[np.ndarray]]:
        """joblib writes a large buffer to shared memory only once if it is the same object."""
        return _pickle_by_path(self.content, self._is_shared)

    def _is_shared(self, root: np.memmap) -> bool:
        return _get_path(root) in self._paths


def run_payloads[T](
    function: MemmapPayload[BatchFunction[T]], tasks: MemmapPayload[Sequence[T]]
) -> list[TaskResult]:
    return run_chunk(function.content, tasks.content)


def _load_payload(
    paths: frozenset[str], pickled: bytes, buffers: list[np.ndarray]
) -> MemmapPayload[Any]:
    return MemmapPayload(pickle.loads(pickled, buffers=buffers), paths)


def find_shared_paths(content: object, client: Client | None = None) -> frozenset[str]:
    """Return the paths of the files that `content` maps, and that are the same on every worker.

    Without a Dask `client`, the workers are on this machine.
    """
    roots: dict[int, np.memmap] = {}

    def record_root(root: np.memmap) -> bool:
        roots[id(root)] = root
        return True

    _pickle_by_path(content, record_root)
    unshared = {_get_path(root) for root in roots.values() if not _is_on_all_workers(client, root)}
    return frozenset(map(_get_path, roots.values())) - unshared


class _FileSignature(NamedTuple):
    size: int
    modification_time: int
    digest: str


def _is_on_all_workers(client: Client | None, root: np.memmap) -> bool:
    root.flush()
    mapped_bytes = root.reshape(-1, order="A").view(np.uint8)
    region = _get_path(root), root.offset, len(mapped_bytes)
    signature = _read_signature(*region)
    # The digests differ if the file was replaced after it was mapped.
    if signature is None or signature.digest != _compute_sample_digest(mapped_bytes):
        return False
    if client is None:
        return True
    # A worker that dies during this call has no entry.
    return set(client.run(_read_signature, *region, on_error="ignore").values()) == {signature}


def _read_signature(path: str, offset: int, length: int) -> _FileSignature | None:
    try:
        status = os.stat(path)
        content = np.memmap(path, np.uint8, "r", offset, length)
    except OSError, ValueError:
        return None
    return _FileSignature(status.st_size, int(status.st_mtime), _compute_sample_digest(content))


def _compute_sample_digest(content: np.ndarray) -> str:
    last_start = max(len(content) - _SAMPLE_BYTES, 0)
    starts = np.linspace(0, last_start, _SAMPLE_COUNT).astype(np.int64)
    samples = (bytes(content[start : start + _SAMPLE_BYTES]) for start in starts)
    return hashlib.sha256(b"".join(samples)).hexdigest()


def _get_path(root: np.memmap) -> str:
    return os.fspath(root.filename or "")


def _find_mapped_root(value: object) -> np.memmap | None:
    """Return the memory map of which `value` is a view, unless it is copy-on-write."""
    root: Any = value
    if type(root) not in (np.ndarray, np.memmap) or not root.size:
        return None
    while isinstance(root.base, np.ndarray):
        root = root.base
    is_mapped = isinstance(root, np.memmap) and isinstance(root.base, mmap.mmap)
    return root if is_mapped and root.mode != "c" else None


class _MemmapPickler(cloudpickle.Pickler):
    should_use_path: Callable[[np.memmap], bool]

    def reducer_override(self, value: Any) -> Any:
        root = _find_mapped_root(value)
        if root is not None and self.should_use_path(root):
            offset = root.offset + value.ctypes.data - root.ctypes.data
            return _map_view, (_get_path(root), value.shape, value.dtype, offset, value.strides)
        if type(value) in (np.ndarray, np.memmap):
            # Only a contiguous plain array is pickled out of band.
            return np.array(value, copy=not value.flags.forc).__reduce_ex__(5)
        return super().reducer_override(value)


def _pickle_by_path(
    content: object, should_use_path: Callable[[np.memmap], bool]
) -> tuple[bytes, list[np.ndarray]]:
    """Return the pickle, and its out-of-band buffers as views."""
    file = io.BytesIO()
    buffers: list[pickle.PickleBuffer] = []
    pickler = _MemmapPickler(file, protocol=5, buffer_callback=buffers.append)
    pickler.should_use_path = should_use_path
    pickler.dump(content)
    return file.getvalue(), [np.frombuffer(buffer.raw(), np.uint8) for buffer in buffers]


def _map_view(
    path: str, shape: tuple[int, ...], dtype: np.dtype, offset: int, strides: tuple[int, ...]
) -> np.ndarray:
    return np.ndarray(shape, dtype, np.memmap(path, np.uint8, "r"), offset, strides)
