"""Array operators have the same results and exception types on the desktop and on real ulab."""

# ruff: noqa: SIM300

from ulab import numpy as np
from ulab_samples import (
    assert_array,
    make_floats,
    make_floats_with_nan,
    make_int8,
    make_int16,
    make_matrix,
    make_uint8,
    make_uint16,
)

from assertions import assert_raises


def test_int_operand_that_fits_keeps_the_dtype_and_wraps():
    int8 = make_int8()
    assert_array(int8 + 1, np.int8, [-127, 1, -128])
    assert_array(int8 - (-128), np.int8, [0, -128, -1])


def test_int_operand_that_does_not_fit_promotes_the_dtype():
    int8 = make_int8()
    assert_array(int8 + 128, np.int16, [0, 128, 255])
    assert_array(make_uint8() - (-3), np.int16, [6, 203, 258])
    assert_array(int8 + 70000, np.float, [69872, 70000, 70127])


def test_int_on_the_left_is_unsigned():
    int8 = make_int8()
    assert_array(1 + int8, np.int16, [-127, 1, 128])
    assert_array(1 - int8, np.int16, [129, 1, -126])


def test_float_operand_promotes_to_float():
    assert_array(make_int8() - (-128.0), np.float, [0, 128, 255])
    assert_array(make_int16() / 2.0, np.float, [-1, 2.5])


def test_uint16_with_a_signed_array():
    uint16 = make_uint16()
    assert_array(uint16 + make_matrix()[0, :1], np.int16, [-5535])
    assert_array(uint16 + make_int16(), np.float, [59998, 60005])


def test_int16_is_unsigned_in_some_operations_with_a_float():
    int16 = make_int16()
    assert_array(int16 - 1.0, np.float, [65533, 4])
    assert_array(int16 > 0.5, np.uint8, [True, True])
    assert_array(int16 < 0.5, np.uint8, [True, False])


def test_true_division_and_power_return_floats():
    floats = make_floats()
    assert_array(make_matrix()[0, :1] / 1, np.float, [1])
    assert_array(make_int8() ** 2, np.float, [16384, 0, 16129])
    assert_array(6 / floats, np.float, [6, 3, 2])
    assert_array(2**floats, np.float, [2, 4, 8])


def test_remainder_has_the_sign_of_the_dividend():
    assert_array((make_matrix()[1] * -1) % 2, np.int8, [-1, -1, 0])
    assert_array((make_floats() * -1) % 2, np.float, [-1, 0, -1])


def test_floor_division_by_an_int_rounds_down():
    assert_array(make_int8() // 3, np.int8, [-43, 0, 42])


def test_comparison_with_an_out_of_range_int():
    assert_array(make_int8() > 200, np.uint8, [False, False, False])


def test_boolean_arithmetic_is_uint8():
    floats = make_floats()
    assert_array((floats > 1) + (floats > 2), np.uint8, [0, 1, 2])
    assert_array((floats > 1) * 255 + 1, np.uint8, [1, 0, 0])


def test_arithmetic_on_an_empty_array_drops_its_shape():
    result = np.zeros((0, 3)) + 1
    assert result.dtype == np.float
    assert result.shape == (0,)


def test_array_equals_itself_even_with_nan():
    values = make_floats_with_nan()
    assert (values != values) is False


def test_empty_array_is_false():
    assert not np.zeros(0)


def test_in_place_and_returns_a_new_array():
    floats = make_floats()
    mask = original = floats > 1
    mask &= floats < 3
    assert_array(mask, np.uint8, [0, 1, 0])
    assert_array(original, np.uint8, [0, 1, 1])


def test_in_place_addition_keeps_the_dtype():
    int8 = make_int8()
    int8 += 200
    assert_array(int8, np.int8, [72, -56, 71])


def test_in_place_operator_on_a_view_changes_the_array():
    matrix = make_matrix()
    matrix[:, 0] *= 2
    assert_array(matrix, np.int8, [[2, 9, 3], [14, 5, 6]])


def test_in_place_float_result_in_an_integer_array_raises():
    int8 = make_int8()
    with assert_raises(TypeError):
        int8 += 1.5
    with assert_raises(TypeError):
        int8 /= 2


def test_ordering_comparison_requires_the_array_on_the_left():
    floats = make_floats()
    with assert_raises(TypeError):
        _ = 2 < floats
    with assert_raises(TypeError):
        _ = 2 <= floats
    with assert_raises(TypeError):
        _ = 2.5 > floats
    with assert_raises(TypeError):
        _ = 2.5 >= floats


def test_equality_accepts_the_array_on_the_right():
    assert_array(0 == make_int8(), np.uint8, [False, True, False])


def test_bitwise_operators_require_the_array_on_the_left():
    uint8 = make_uint8()
    assert_array(uint8 & 1, np.uint8, [1, 0, 1])
    with assert_raises(TypeError):
        _ = 1 & uint8
    with assert_raises(TypeError):
        _ = 1 | uint8
    with assert_raises(TypeError):
        _ = 1 ^ uint8


def test_floor_division_and_remainder_require_the_array_on_the_left():
    floats = make_floats()
    with assert_raises(TypeError):
        _ = 7 // floats
    with assert_raises(TypeError):
        _ = 7 % floats


def test_shift_operators_raise():
    uint8 = make_uint8()
    with assert_raises(TypeError):
        _ = uint8 << 1
    with assert_raises(TypeError):
        _ = uint8 >> 1
    with assert_raises(TypeError):
        _ = 1 << uint8
    with assert_raises(TypeError):
        uint8 >>= 1


def test_matmul_and_divmod_raise():
    floats = make_floats()
    with assert_raises(TypeError):
        _ = floats @ floats
    with assert_raises(TypeError):
        _ = divmod(floats, 2)


def test_bitwise_operators_on_floats_raise():
    floats = make_floats()
    with assert_raises(TypeError):
        _ = floats & 1
    with assert_raises(ValueError):
        _ = ~floats


def test_none_operand_raises():
    floats = make_floats()
    with assert_raises(TypeError):
        _ = floats == None  # noqa: E711
    with assert_raises(TypeError):
        floats += None


def test_incompatible_shapes_raise():
    floats = make_floats()
    with assert_raises(ValueError):
        _ = floats + make_int16()
    with assert_raises(ValueError):
        _ = make_int16() + np.zeros((0, 3))


def test_membership_in_a_vector():
    floats = make_floats()
    assert 2 in floats
    assert 5 not in floats
