"""`ulab.numpy.linalg`. All results are floats."""

from typing import Any

import numpy
from numpy.typing import ArrayLike
from ulab._array import to_ulab
from ulab._dtypes import NumpyArray, ignore_float_errors

__all__ = ["cholesky", "det", "inv", "norm"]


def _to_square_matrix(m: ArrayLike) -> NumpyArray:
    if not isinstance(m, numpy.ndarray):
        raise TypeError(f"m must be an ndarray, got {type(m).__name__}")
    if m.ndim != 2 or m.shape[0] != m.shape[1]:
        raise ValueError(f"m must be a square matrix, got shape {m.shape}")
    return numpy.asarray(m, "f")


@ignore_float_errors
def norm(a: ArrayLike, /, axis: int | None = None) -> Any:
    """Return the Euclidean norm. The second parameter is `axis`; in numpy it is `ord`."""
    values = numpy.asarray(a, "f")
    if not values.ndim:
        raise TypeError(f"a must be an array or a sequence, got {a!r}: a camera returns None")
    norms = numpy.linalg.norm(values, axis=axis)
    return to_ulab(norms if axis is None else numpy.atleast_1d(norms))


@ignore_float_errors
def det(m: ArrayLike, /) -> Any:
    return to_ulab(numpy.linalg.det(_to_square_matrix(m)))


def inv(m: ArrayLike, /) -> Any:
    """Raises ValueError if `m` is singular."""
    return to_ulab(numpy.linalg.inv(_to_square_matrix(m)))


def cholesky(m: ArrayLike, /) -> Any:
    """Raises ValueError unless `m` is symmetric and positive definite."""
    matrix = _to_square_matrix(m)
    if (asymmetry := abs(matrix - matrix.T).max()) > numpy.finfo("f").eps:
        raise ValueError(f"m must be symmetric, but differs from its transpose by {asymmetry:g}")
    return to_ulab(numpy.linalg.cholesky(matrix))
