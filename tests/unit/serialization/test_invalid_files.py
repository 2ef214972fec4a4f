"""`load` rejects truncated, corrupt and unsupported files."""

import io
import json
import pickle
import zipfile

import numpy as np
import pytest

import fastcensreg as fcr
from tests.support import assert_close, make_base_data, parametrize_cases
from tests.unit.serialization.saved_models import get_model_path


def read_members(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def write_members(path, members):
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)


def test_missing_file_raises_file_not_found_error(model_path):
    with pytest.raises(FileNotFoundError):
        fcr.load(model_path)


def test_pickle_file_is_rejected(model_path):
    model_path.write_bytes(pickle.dumps(fcr.CoxElasticNet()))
    with pytest.raises(ValueError, match="not a saved fastcensreg model"):
        fcr.load(model_path)


@parametrize_cases(
    "header, message",
    {
        "json_array": ([1, 2], "not a saved fastcensreg model"),
        "other_format": ({"format": "other", "version": 1}, "its format is 'other'"),
        "unknown_estimator": (
            {"format": "fastcensreg", "version": 1, "estimator": "load"},
            "unknown estimator",
        ),
        "newer_version": (
            {"format": "fastcensreg", "version": 4},
            "version 4, which is newer.*Upgrade",
        ),
    },
)
def test_unsupported_header_is_rejected(header, message, model_path):
    write_members(model_path, {"model.json": json.dumps(header)})
    with pytest.raises(ValueError, match=message):
        fcr.load(model_path)


def test_truncated_file_is_rejected(model_path):
    fcr.CoxElasticNet().fit(*make_base_data()).save(model_path)
    content = model_path.read_bytes()
    for length in range(0, len(content), 211):
        model_path.write_bytes(content[:length])
        with pytest.raises(ValueError, match="truncated or damaged"):
            fcr.load(model_path)


def test_flipped_bit_is_rejected_or_does_not_change_predictions(model_path):
    X, y = make_base_data()
    model = fcr.CoxElasticNet().fit(X, y)
    expected = model.predict_survival(X, [1])
    model.save(model_path)
    content = model_path.read_bytes()
    for index in range(0, len(content), 37):
        corrupt_content = bytearray(content)
        corrupt_content[index] ^= 16
        model_path.write_bytes(corrupt_content)
        try:
            loaded = fcr.load(model_path)
        except ValueError:
            continue
        assert_close(loaded.predict_survival(X, [1]), expected, 0)


def test_declared_size_above_limit_is_rejected_before_extraction(model_path):
    fcr.CoxElasticNet().fit(*make_base_data()).save(model_path)
    with zipfile.ZipFile(model_path, "a") as archive:
        archive.writestr("oversized", "")
        archive.getinfo("oversized").file_size = 2**31
    with pytest.raises(ValueError, match="a file's limit is 2,147,483,648"):
        fcr.load(model_path)


def generate_corrupt_headers(header):
    """Yield copies of `header` in which one field is absent, or has the wrong type or size."""
    for section in ["parameters", "fitted"]:
        for name in header[section]:
            fields = header[section].copy()
            del fields[name]
            yield header | {section: fields}
    fitted = header["fitted"]
    for name, value in fitted.items():
        if name != "imputed_response_":
            yield header | {"fitted": fitted | {name: {"tuple": []}}}
        if isinstance(value, dict) and "columns" in value:
            oversized_columns = {"columns": [300_000_000, None, {"dict": []}]}
            yield header | {"fitted": fitted | {name: oversized_columns}}


def generate_corrupt_arrays(content):
    """Yield the .npy file without its last element, and with a length 10^7 times too large."""
    shortened = io.BytesIO()
    np.save(shortened, np.load(io.BytesIO(content))[:-1])
    yield shortened.getvalue()
    # The extra digits replace padding, so the .npy header keeps its length.
    yield content.replace(b",), }       ", b"0000000,), }")


def generate_corrupt_archives(members):
    """Yield copies of the archive's `members` in which one field is corrupt."""
    header = json.loads(members["model.json"])
    header["fitted"].pop("trace", None)  # `load` ignores this field of version 2
    for corrupt_header in generate_corrupt_headers(header):
        yield members | {"model.json": json.dumps(corrupt_header)}
    for name, value in header["fitted"].items():
        if isinstance(value, dict) and "array" in value and name != "imputed_response_":
            member_name = value["array"]
            for content in generate_corrupt_arrays(members[member_name]):
                yield members | {member_name: content}


@pytest.mark.parametrize("version", [1, 2])
def test_every_field_is_validated(estimator_type, version, model_path):
    members = read_members(get_model_path(version, estimator_type))
    for corrupt_members in generate_corrupt_archives(members):
        write_members(model_path, corrupt_members)
        with pytest.raises(ValueError, match="truncated or damaged"):
            fcr.load(model_path)
