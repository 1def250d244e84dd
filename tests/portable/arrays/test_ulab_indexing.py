"""Indexing, views and dtype conversion are the same on the desktop and on real ulab."""

from ulab import numpy as np
from ulab_samples import (
    assert_array,
    make_floats,
    make_int8,
    make_keypoints,
    make_matrix,
    make_uint8,
)

from assertions import assert_raises


def test_elements_are_python_numbers():
    int8 = make_int8()
    assert int8[0] - 1 == -129
    assert [value - 1 for value in int8] == [-129, -1, 126]
    assert list(int8.flat)[0] - 1 == -129
    assert type(int8[0]) is int
    assert type(make_floats()[0]) is float


def test_scalar_results_are_python_numbers():
    assert type(np.max(make_int8())) is int
    assert type(np.exp(0.0)) is float
    assert np.sum(make_uint8()) * 1000 == 458000


def test_assignment_rounds_floats_and_wraps_ints():
    int8 = make_int8()
    int8[0], int8[1], int8[2] = 1.7, -2.5, 200
    assert_array(int8, np.int8, [2, -3, -56])


def test_masked_assignment_truncates_floats():
    int8 = make_int8()
    int8[int8 > 0] = 1.7
    assert_array(int8, np.int8, [-128, 0, 1])


def test_assignment_accepts_an_array_of_one_element():
    floats = make_floats()
    floats[0] = floats[1:2]
    assert_array(floats, np.float, [2, 2, 3])


def test_assignment_of_none_raises():
    floats = make_floats()
    with assert_raises(TypeError):
        floats[0] = None


def test_mask_selects_elements_of_the_flattened_array():
    matrix = make_matrix()
    floats = make_floats()
    assert_array(floats[floats > 1], np.float, [2, 3])
    assert_array(matrix[matrix.flatten() > 5], np.int8, [9, 7, 6])


def test_mask_assigns_elements_of_the_flattened_array():
    matrix = make_matrix()
    matrix[matrix.flatten() > 5] = 0
    assert_array(matrix, np.int8, [[1, 0, 3], [0, 5, 0]])


def test_row_mask_raises():
    keypoints = make_keypoints()
    with assert_raises(ValueError):
        _ = keypoints[keypoints[:, 2] > 0.5]


def test_short_mask_raises():
    floats = make_floats()
    with assert_raises(ValueError):
        _ = floats[(floats > 1)[:2]]


def test_two_dimensional_mask_raises():
    matrix = make_matrix()
    with assert_raises(NotImplementedError):
        _ = matrix[matrix > 5]
    with assert_raises(NotImplementedError):
        matrix[matrix > 5] = 0


def test_integer_index_array_raises():
    with assert_raises(NotImplementedError):
        _ = make_matrix()[np.array([0], dtype=np.uint8)]


def test_index_tuple_accepts_only_ints_and_slices():
    for item in (None, ..., [0, 1], 1.0, True, make_floats() > 1):
        with assert_raises(IndexError):
            _ = make_matrix()[:, item]


def test_out_of_range_indices_raise():
    matrix = make_matrix()
    with assert_raises(IndexError):
        _ = matrix[2]
    with assert_raises(IndexError):
        _ = matrix[0, 0, 0]


def test_conversion_rounds_half_away_from_zero():
    assert_array(np.array(np.array([0.5, -1.5, 2.4]), dtype=np.int8), np.int8, [1, -2, 2])


def test_conversion_wraps_ints():
    assert_array(np.array([200], dtype=np.int8), np.int8, [-56])


def test_conversion_of_a_float_list_to_integers_raises():
    with assert_raises(TypeError):
        np.array([1.5], dtype=np.int8)


def test_default_dtypes():
    assert_array(np.array(make_int8()[:1]), np.float, [-128])
    assert_array(np.full(1, 1), np.float, [1])
    assert_array(np.arange(1), np.int16, [0])


def test_dtype_is_an_int():
    int8 = make_int8()
    assert int8.dtype == np.int8
    assert int8.dtype == ord("b")
    assert int8.dtype != "b"


def test_boolean_array_reports_uint8():
    int8 = make_int8()
    assert (int8 > 0).dtype == np.uint8
    assert (int8 > 0).dtype != np.bool


def test_reshape_of_a_contiguous_array_is_a_view():
    matrix = make_matrix()
    matrix.reshape((6,))[0] = 0
    assert matrix[0, 0] == 0


def test_reshape_of_a_strided_array_is_a_copy():
    floats = make_floats()
    floats[::2].reshape((2, 1))[0, 0] = 0
    assert floats[0] == 1


def test_reshape_requires_an_int_or_a_tuple():
    floats = make_floats()
    with assert_raises(TypeError):
        _ = floats.reshape(3, 1)
    with assert_raises(TypeError):
        _ = floats.reshape([3, 1])


def test_tobytes_shares_memory():
    matrix = make_matrix()
    data = matrix.tobytes()
    matrix[0, 0], data[1] = 4, 8
    assert (data[0], matrix[0, 1]) == (4, 8)


def test_frombuffer_with_count_zero_reads_the_whole_buffer():
    assert_array(np.frombuffer(b"ab", dtype=np.uint8, count=0), np.uint8, [97, 98])
