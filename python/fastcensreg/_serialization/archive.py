"""A zip archive of one JSON header and its arrays. See "Container" in docs/file-format.md."""

import io
import json
import os
import shutil
import uuid
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from .values import decode_value, encode_value

type Section = dict[str, Any]

_FORMAT_NAME = "fastcensreg"
_HEADER_NAME = "model.json"
# Limits on the uncompressed sizes, which are checked before any member is read.
_MAX_TOTAL_BYTES = 2**31
_MAX_HEADER_BYTES = 2**28
# What zipfile, json, NumPy, SciPy and the validation raise for invalid contents.
_CONTENT_ERRORS = (
    zipfile.BadZipFile,
    zlib.error,
    ArithmeticError,
    AttributeError,
    EOFError,
    LookupError,
    OSError,
    RuntimeError,
    TypeError,
    ValueError,
)


def write_archive(
    path: str | os.PathLike[str], version: int, estimator_name: str, sections: Mapping[str, Section]
) -> None:
    """Replace the file atomically."""
    header: dict[str, Any] = {
        "format": _FORMAT_NAME,
        "version": version,
        "estimator": estimator_name,
    }
    arrays: dict[str, np.ndarray] = {}
    for name, section in sections.items():
        header[name] = {key: encode_value(value, arrays) for key, value in section.items()}

    target_path = Path(path).resolve()
    # In the same directory, since a rename is atomic only within one file system.
    temporary_path = target_path.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        with open(temporary_path, "xb") as file:
            with suppress(FileNotFoundError):
                shutil.copymode(target_path, temporary_path)
            _write_members(file, header, arrays)
            file.flush()
            os.fsync(file.fileno())
        os.replace(temporary_path, target_path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, os.fspath(path)) from error
    finally:
        with suppress(OSError):
            temporary_path.unlink()


def _write_members(file: BinaryIO, header: dict[str, Any], arrays: dict[str, np.ndarray]) -> None:
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr(_HEADER_NAME, json.dumps(header, allow_nan=False))
        for name, array in arrays.items():
            with archive.open(name, "w", force_zip64=True) as member:
                np.save(member, array, allow_pickle=False)
        _check_members(archive)


class ArchiveReader:
    def __init__(self, archive: zipfile.ZipFile) -> None:
        _check_members(archive)
        self._archive = archive
        self._unread_names = set(archive.namelist())
        self._header = json.loads(self._read_member(_HEADER_NAME))
        if self._header["format"] != _FORMAT_NAME:
            raise ValueError(f"its format is {self._header['format']!r}")
        self.version: int = self._header["version"]
        if type(self.version) is not int or self.version < 1:
            raise ValueError(f"its version is {self.version!r}")

    @property
    def estimator_name(self) -> str:
        return self._header["estimator"]

    def read_section(self, name: str) -> Section:
        section = self._header[name]
        return {key: decode_value(value, self._read_array) for key, value in section.items()}

    def _read_member(self, name: str) -> bytes:
        """Each member is read at most once and to its declared size, so the limits hold."""
        self._unread_names.remove(name)
        with self._archive.open(name) as member:
            return member.read(self._archive.getinfo(name).file_size + 1)

    def _read_array(self, name: str) -> np.ndarray:
        """Read the entire member first, so that a corrupt shape can't cause a huge allocation."""
        content = self._read_member(name)
        stream = io.BytesIO(content)
        np.lib.format.read_magic(stream)
        shape, is_fortran, dtype = np.lib.format.read_array_header_1_0(stream)
        values = np.frombuffer(content, dtype, offset=stream.tell())
        return values.reshape(shape, order="F" if is_fortran else "C").copy()


@contextmanager
def open_archive(path: str | os.PathLike[str], max_version: int) -> Iterator[ArchiveReader]:
    """An error inside the `with` block is reported as a ValueError about the file's contents."""
    with open(path, "rb") as file:
        try:
            with zipfile.ZipFile(file) as archive:
                reader = ArchiveReader(archive)
                if reader.version <= max_version:
                    yield reader
                    return
        except _CONTENT_ERRORS as error:
            reason = f"{error} is missing" if isinstance(error, KeyError) else error
            raise ValueError(
                f"{os.fspath(path)!r} is not a saved fastcensreg model, or is truncated or "
                f"damaged ({reason})."
            ) from error
    raise ValueError(
        f"{os.fspath(path)!r} has format version {reader.version}, which is newer than this "
        f"fastcensreg reads ({max_version}). Upgrade fastcensreg."
    )


def _check_members(archive: zipfile.ZipFile) -> None:
    members = archive.infolist()
    if {member.compress_type for member in members} - {zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED}:
        raise ValueError("its compression method is not deflate")
    total_bytes = sum(member.file_size for member in members)
    header_bytes = archive.getinfo(_HEADER_NAME).file_size
    if total_bytes > _MAX_TOTAL_BYTES or header_bytes > _MAX_HEADER_BYTES:
        raise ValueError(
            f"its uncompressed size is {total_bytes:,} bytes, and a file's limit is "
            f"{_MAX_TOTAL_BYTES:,}, with {_MAX_HEADER_BYTES:,} for {_HEADER_NAME}"
        )
