"""ulab's sort, implemented on numpy arrays. Its heapsort determines the order of ties and NaN."""

import numpy
from ulab._dtypes import NumpyArray


def _heapsort_indices(keys: list[float]) -> list[int]:
    order = list(range(len(keys)))

    def sift_down(parent: int, end: int) -> None:
        while (child := 2 * parent + 1) < end:
            if child + 1 < end and keys[order[child + 1]] > keys[order[child]]:
                child += 1
            if not keys[order[child]] > keys[order[parent]]:
                return
            order[parent], order[child], parent = order[child], order[parent], child

    for parent in reversed(range(len(keys) // 2)):
        sift_down(parent, len(keys))
    for end in reversed(range(1, len(keys))):
        order[0], order[end] = order[end], order[0]
        sift_down(0, end)
    return order


def _reject_mixed_signs(values: NumpyArray) -> None:
    if values.dtype.kind == "i" and values.size and values.min() < 0 <= values.max():
        raise TypeError(
            f"ulab 6.12.0 sorts negative integers last, got {values.dtype} values in "
            f"{values.min()}..{values.max()}: convert them to float"
        )


def sort_indices(values: NumpyArray, axis: int) -> NumpyArray:
    """Return the indices that sort `values` along `axis`."""
    _reject_mixed_signs(values)
    order = numpy.argsort(values, axis)
    ascending = numpy.moveaxis(numpy.take_along_axis(values, order, axis), axis, 0)
    if (ascending[1:] > ascending[:-1]).all():  # Without ties or NaN, the order is unique.
        return order
    return numpy.apply_along_axis(lambda row: _heapsort_indices(row.tolist()), axis, values)


def sort_values(values: NumpyArray, axis: int) -> NumpyArray:
    """Return a copy of `values`, sorted along `axis`."""
    _reject_mixed_signs(values)
    if numpy.isnan(values).any():
        return numpy.take_along_axis(values, sort_indices(values, axis), axis)
    return numpy.sort(values, axis)
