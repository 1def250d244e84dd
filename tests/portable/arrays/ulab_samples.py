"""Sample arrays and assertions for the tests that compare the desktop `ulab` with the real one."""

import sys

from ulab import numpy as np

IS_DESKTOP = sys.implementation.name == "cpython"
IS_WEBASSEMBLY = sys.platform == "webassembly"
NAN = float("nan")
_TOLERANCE = 1e-4


def make_int8():
    return np.array([-128, 0, 127], dtype=np.int8)


def make_uint8():
    return np.array([3, 200, 255], dtype=np.uint8)


def make_int16():
    return np.array([-2, 5], dtype=np.int16)


def make_uint16():
    return np.array([60000], dtype=np.uint16)


def make_floats():
    return np.array([1, 2, 3])


def make_floats_with_nan():
    return np.array([3, NAN, 1, 2])


def make_matrix():
    return np.array([[1, 9, 3], [7, 5, 6]], dtype=np.int8)


def make_keypoints():
    """Rows of (x, y, score)."""
    return np.array([[1, 2, 0.25], [3, 4, 1]])


def _is_close(actual, expected):
    if isinstance(expected, list):
        return (
            isinstance(actual, list)
            and len(actual) == len(expected)
            and all(_is_close(a, b) for a, b in zip(actual, expected))
        )
    if expected != expected:
        return actual != actual
    return abs(actual - expected) <= _TOLERANCE


def assert_array(actual, dtype, expected):
    """Assert the dtype, shape and elements of `actual`. `expected` is a nested list."""
    assert isinstance(actual, np.ndarray), f"expected an ndarray, got {actual}"
    assert actual.dtype == dtype, f"expected dtype {chr(dtype)}, got {chr(actual.dtype)}"
    assert _is_close(actual.tolist(), expected), f"expected {expected}, got {actual.tolist()}"


def assert_scalar(actual, expected):
    assert type(actual) in (int, float), f"expected a Python number, got {type(actual)}"
    assert _is_close(actual, expected), f"expected {expected}, got {actual}"
