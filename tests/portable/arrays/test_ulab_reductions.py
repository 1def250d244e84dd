"""Reductions and sorting have the same results on the desktop and on real ulab."""

from ulab import numpy as np
from ulab_samples import (
    NAN,
    assert_array,
    assert_scalar,
    make_floats,
    make_floats_with_nan,
    make_matrix,
)

from assertions import assert_raises


def make_one_hot(length, index):
    values = np.zeros(length, dtype=np.uint8)
    values[index] = 1
    return values


def compute_centroid_x(weights):
    column_sums = np.sum(weights, axis=0)
    return np.sum(column_sums * np.arange(len(column_sums))) / np.sum(weights)


def test_mask_centroid_is_correct_only_with_floats():
    mask = np.zeros((8, 10), dtype=np.uint8)
    mask[:, 5:9] = 255
    assert abs(compute_centroid_x(mask) - 0.79) < 0.01  # Each column sum wraps around to 248.
    assert abs(compute_centroid_x(mask / 255.0) - 6.5) < 0.01


def test_sum_along_an_axis_wraps():
    assert_array(np.sum(make_matrix() * 14, axis=0), np.int8, [112, -60, 126])


def test_booleans_reduce_as_uint8():
    assert_array(np.sum(np.ones((300, 1)) > 0, axis=0), np.uint8, [44])
    assert_array(np.max(make_matrix() > 5, axis=0), np.uint8, [1, 1, 1])


def test_argmax_along_an_axis_is_int16():
    assert_array(np.argmax(make_matrix(), axis=0), np.int16, [1, 0, 1])
    assert_array(
        np.argmax(make_one_hot(length=40000, index=39999).reshape((1, -1)), axis=1),
        np.int16,
        [-25537],
    )


def test_extrema_ignore_nan():
    values = make_floats_with_nan()
    assert_scalar(np.max(values), 3)
    assert_scalar(np.min(values), 1)
    assert_scalar(np.argmin(values), 2)
    assert_array(np.min(values.reshape((2, 2)), axis=1), np.float, [3, 1])


def test_extrema_return_a_leading_nan():
    values = make_floats_with_nan()
    assert_scalar(np.max(values[1:]), NAN)
    assert_array(np.max(values.reshape((2, 2)), axis=0), np.float, [3, NAN])


def test_max_of_an_empty_array_raises():
    with assert_raises(ValueError):
        np.max(np.zeros((0, 3)), axis=1)


def test_mean_of_an_empty_array_is_zero():
    assert_scalar(np.mean(np.zeros(0)), 0)


def test_nonzero_indices_wrap_at_16_bits():
    (indices,) = np.nonzero(make_one_hot(length=70000, index=69999))
    assert_array(indices, np.uint16, [4463])


def test_nonzero_of_an_empty_array_has_no_axes_unless_boolean():
    assert len(np.nonzero(np.zeros(0))) == 0
    assert len(np.nonzero(np.zeros(0) > 0)) == 1


def test_bincount_returns_uint16_counts():
    assert_array(
        np.bincount(np.array([3, 1, 3], dtype=np.uint8), minlength=5), np.uint16, [0, 1, 0, 2, 0]
    )


def test_bincount_with_weights_returns_floats():
    assert_array(
        np.bincount(np.array([1, 0, 1], dtype=np.uint8), weights=make_floats()), np.float, [2, 4]
    )


def test_bincount_of_signed_integers_raises():
    with assert_raises(TypeError):
        np.bincount(make_matrix()[0])


def test_sort_flattens_by_default():
    assert_array(np.sort(make_matrix()), np.int8, [1, 3, 5, 6, 7, 9])


def test_sort_orders_nan_as_heapsort_does():
    values = make_floats_with_nan()
    assert_array(np.sort(values), np.float, [NAN, 1, 2, 3])
    values.sort()
    assert_array(values, np.float, [NAN, 1, 2, 3])


def test_argsort_is_unstable():
    assert_array(np.argsort(np.ones(5), axis=0), np.uint16, [1, 2, 3, 4, 0])


def test_argsort_along_an_axis():
    assert_array(np.argsort(make_matrix(), axis=1), np.uint16, [[0, 2, 1], [1, 2, 0]])


def test_median_is_the_middle_of_the_sorted_array():
    assert_scalar(np.median(make_floats_with_nan()), 1.5)
    assert_scalar(np.median(make_matrix()), 5.5)
