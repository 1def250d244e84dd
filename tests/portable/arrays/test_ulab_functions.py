"""Functions have the same results and exception types on the desktop and on real ulab."""

from ulab import numpy as np
from ulab_samples import (
    IS_WEBASSEMBLY,
    NAN,
    assert_array,
    assert_scalar,
    make_floats,
    make_floats_with_nan,
    make_int8,
    make_int16,
    make_keypoints,
    make_matrix,
    make_uint8,
    make_uint16,
)

from assertions import assert_raises


def test_maximum_and_clip_promote_int8_to_int16():
    int8 = make_int8()
    assert_array(np.maximum(int8, 0), np.int16, [0, 0, 127])
    assert_array(np.clip(int8, -1, 1), np.int16, [-1, 0, 1])


def test_maximum_and_clip_replace_nan():
    values = make_floats_with_nan()
    assert_array(np.maximum(values, 0.0), np.float, [3, 0, 1, 2])
    assert_array(np.clip(values, 0, 1), np.float, [1, 1, 1, 1])


def test_clip_requires_both_bounds():
    with assert_raises(TypeError):
        np.clip(make_floats(), None, 2)


def test_where_promotes_its_operands():
    int8 = make_int8()
    if IS_WEBASSEMBLY:  # Any call of np.where crashes that build.
        return
    assert_array(np.where(int8 < 0, int8, 0), np.int16, [-128, 0, 0])
    assert_array(np.where(int8 < 0, -1, 300), np.uint16, [0, 300, 300])


def test_float_functions_convert_integers():
    int8 = make_int8()
    assert_array(np.dot(make_matrix(), int8), np.float, [253, -134])
    assert_array(np.floor(int8), np.float, [-128, 0, 127])


def test_inverse_trigonometric_functions():
    assert_array(np.acos(make_floats() - 1), np.float, [np.pi / 2, 0, NAN])
    assert_scalar(np.asin(0.5), np.pi / 6)
    assert_array(np.atan([1]), np.float, [np.pi / 4])


def test_hyperbolic_functions_and_their_inverses():
    floats = make_floats()
    assert_array(np.asinh(np.sinh(floats)), np.float, [1, 2, 3])
    assert_array(np.acosh(np.cosh(floats)), np.float, [1, 2, 3])
    assert_array(np.atanh(np.tanh(floats)), np.float, [1, 2, 3])


def test_expm1_and_sinc():
    floats = make_floats()
    assert_array(np.expm1(np.log(floats)), np.float, [0, 1, 2])
    assert_array(np.sinc(floats - 1), np.float, [1, 0, 0])


def test_around_rounds_half_away_from_zero():
    assert_array(np.around(np.array([0.5, 1.5, 2.5, -0.5, -2.5])), np.float, [1, 2, 3, -1, -3])


def test_around_with_decimals():
    assert_array(np.around(np.array([1.26, -1.24]), decimals=1), np.float, [1.3, -1.2])
    assert_array(np.around(make_int8(), decimals=-1), np.float, [-130, 0, 130])


def test_around_requires_an_array_and_a_keyword():
    with assert_raises(TypeError):
        np.around(2.5)
    with assert_raises(TypeError):
        np.around(make_floats(), 1)


def test_bitwise_functions_promote_their_operands():
    assert_array(np.bitwise_and(make_uint8(), 15), np.uint8, [3, 8, 15])
    assert_array(np.bitwise_or(make_int8(), 1), np.int16, [-127, 1, 127])
    assert_array(np.bitwise_xor(make_int16(), make_uint16()), np.int16, [5534, -5531])


def test_bitwise_function_of_uint16_and_int8_is_uint16():
    two = np.array([2], dtype=np.int8)
    assert_array(np.bitwise_or(make_uint16(), two), np.uint16, [60002])


def test_shift_functions_wrap():
    assert_array(np.left_shift(make_uint8(), 1), np.uint8, [6, 144, 254])
    assert_array(np.right_shift(make_int8(), 1), np.int16, [-64, 0, 63])


def test_bitwise_function_of_floats_raises():
    with assert_raises(ValueError):
        np.bitwise_and(make_floats(), 1)


def test_vectorize_returns_floats_by_default():
    assert_array(np.vectorize(lambda value: value + 1)(make_int8()), np.float, [-127, 1, 128])
    assert_array(
        np.vectorize(lambda value: value // 2, otypes=np.uint8)(make_uint8()),
        np.uint8,
        [1, 100, 127],
    )


def test_flip_flattens_by_default():
    assert_array(np.flip(make_matrix()), np.int8, [6, 5, 7, 3, 9, 1])


def test_take_along_an_axis_of_a_view():
    assert_array(np.take(make_matrix().T, [-1], axis=0), np.int8, [[3, 6]])


def test_take_converts_booleans_to_uint8():
    assert_array(np.take(make_floats() > 1, [2]) + 255, np.uint8, [0])


def test_take_with_an_invalid_index_raises():
    int8 = make_int8()
    with assert_raises(ValueError):
        np.take(int8, [3])
    with assert_raises(ValueError):
        np.take(int8, [-1], mode="clip")


def test_concatenate_of_different_dtypes_raises():
    with assert_raises(ValueError):
        np.concatenate((make_int8(), make_uint8()))


def test_compress_selects_rows():
    keypoints = make_keypoints()
    assert_array(np.compress(keypoints[:, 2] > 0.5, keypoints, axis=0), np.float, [[3, 4, 1]])


def test_compress_flattens_by_default():
    assert_array(np.compress([0, 1, 1, 0, 0, 1], make_matrix().T), np.int8, [7, 9, 6])


def test_compress_with_a_short_condition_raises():
    with assert_raises(ValueError):
        np.compress([0, 1], make_matrix(), axis=1)


def test_delete_removes_slices_or_elements():
    matrix = make_matrix()
    assert_array(np.delete(matrix, [0, 2], axis=1), np.int8, [[9], [5]])
    assert_array(np.delete(matrix, 1), np.int8, [1, 3, 7, 5, 6])


def test_delete_with_an_out_of_range_index_raises():
    with assert_raises(ValueError):
        np.delete(make_floats(), 5)


def test_eye_with_options():
    assert_array(np.eye(2, M=3, k=1, dtype=np.uint8), np.uint8, [[0, 1, 0], [0, 0, 1]])


def test_logspace_includes_the_endpoint():
    assert_array(np.logspace(0, 2, num=3), np.float, [1, 10, 100])


def test_meshgrid_keeps_each_dtype():
    columns, rows = np.meshgrid(make_int16(), make_floats())
    assert_array(columns, np.int16, [[-2, 5], [-2, 5], [-2, 5]])
    assert_array(rows, np.float, [[1, 1], [2, 2], [3, 3]])
