"""Assertions that work on CPython and on MicroPython, which has neither pytest nor unittest."""


class assert_raises:
    """A context manager: its block must raise `error_type`, with each fragment in the message."""

    def __init__(self, error_type, *fragments):
        self._error_type, self._fragments = error_type, fragments

    def __enter__(self):
        return self

    def __exit__(self, error_type, error, traceback):
        assert error_type is not None, f"no {self._error_type.__name__} was raised"
        if not issubclass(error_type, self._error_type):
            return False
        for fragment in self._fragments:
            assert fragment in str(error), f"{fragment!r} is not in {str(error)!r}"
        return True


def assert_allclose(actual, expected, tolerance=1e-3):
    """Compare a sequence, or an ndarray of any shape, with a flat sequence of numbers."""
    if hasattr(actual, "flatten"):
        actual = actual.flatten().tolist()
    message = f"expected {expected} within {tolerance}, got {actual}"
    assert len(actual) == len(expected), message
    assert all(abs(a - b) <= tolerance for a, b in zip(actual, expected)), message
