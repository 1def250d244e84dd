"""Linear algebra, interpolation and polynomials are the same on the desktop and on real ulab."""

from ulab import numpy as np
from ulab_samples import (
    IS_WEBASSEMBLY,
    assert_array,
    assert_scalar,
    make_floats,
    make_int8,
    make_int16,
    make_matrix,
)

from assertions import assert_raises


def test_norm_of_all_elements_is_a_scalar():
    assert_scalar(np.linalg.norm([3, 4]), 5)
    assert_scalar(np.linalg.norm(make_matrix()), 201**0.5)


def test_second_argument_of_norm_is_the_axis():
    assert_array(np.linalg.norm(make_matrix(), 1), np.float, [91**0.5, 110**0.5])


def test_norm_along_the_only_axis_is_an_array():
    assert_array(np.linalg.norm(make_floats(), axis=0), np.float, [14**0.5])


def test_determinant_of_an_integer_view():
    assert_scalar(np.linalg.det(make_matrix()[:, :2]), -58)


def test_inverse_with_a_zero_pivot():
    assert_array(np.linalg.inv(np.array([[0, 1], [2, 0]])), np.float, [[0, 0.5], [1, 0]])


def test_inverse_of_a_singular_or_rectangular_matrix_raises():
    with assert_raises(ValueError):
        np.linalg.inv(np.ones((2, 2)))
    with assert_raises(ValueError):
        np.linalg.inv(make_matrix())


def test_cholesky_returns_the_lower_triangle():
    assert_array(np.linalg.cholesky(np.array([[4, 2], [2, 5]])), np.float, [[2, 0], [1, 2]])


def test_cholesky_of_an_asymmetric_or_indefinite_matrix_raises():
    with assert_raises(ValueError):
        np.linalg.cholesky(np.array([[4, 1], [2, 5]]))
    with assert_raises(ValueError):
        np.linalg.cholesky(np.array([[1, 2], [2, 1]]))


def test_cross_has_the_promoted_dtype():
    matrix = make_matrix()
    assert_array(np.cross(matrix[0], matrix[1]), np.int8, [39, 15, -58])
    assert_array(np.cross(make_floats(), make_int8()), np.float, [254, -511, 256])


def test_unsigned_cross_product_is_clamped_to_zero():
    if IS_WEBASSEMBLY:  # The conversion of a negative float to an unsigned int depends on the CPU.
        return
    left, right = np.array([1, 2, 9], dtype=np.uint8), np.array([5, 2, 3], dtype=np.uint8)
    assert_array(np.cross(left, right), np.uint8, [0, 42, 0])


def test_cross_of_two_element_vectors_raises():
    int16 = make_int16()
    with assert_raises(ValueError):
        np.cross(int16, int16)


def test_convolve_returns_the_full_convolution():
    assert_array(np.convolve(make_int8(), make_int16()), np.float, [256, -640, -254, 635])


def test_convolve_of_a_matrix_raises():
    with assert_raises(TypeError):
        np.convolve(make_matrix(), make_int16())


def test_interp_of_a_scalar_is_an_array():
    assert_array(np.interp(1.5, make_floats(), make_int8()), np.float, [-64])


def test_interp_outside_the_range():
    assert_array(np.interp([0, 9], [1, 2], [3, 4]), np.float, [3, 4])
    assert_array(np.interp([0, 9], [1, 2], [3, 4], left=-1, right=7), np.float, [-1, 7])


def test_trapz_with_positions_or_spacing():
    floats = make_floats()
    assert_scalar(np.trapz(floats), 4)
    assert_scalar(np.trapz(floats, x=floats * 2), 8)
    assert_scalar(np.trapz(floats, dx=3), 12)


def test_trapz_of_a_matrix_raises():
    with assert_raises(ValueError):
        np.trapz(make_matrix())


def test_polyfit_with_and_without_x():
    floats = make_floats()
    assert_array(np.polyfit(floats, floats * 2 + 1, 1), np.float, [2, 1])
    assert_array(np.polyfit(floats * 2, 1), np.float, [2, 2])


def test_polyfit_with_too_few_points_raises():
    with assert_raises(ValueError):
        np.polyfit([1, 2], [3, 5], 2)


def test_polyval_keeps_the_shape():
    assert_scalar(np.polyval([2, 1], 3), 7)
    assert_array(np.polyval([2, 1], make_matrix()), np.float, [[3, 19, 7], [15, 11, 13]])
