"""Where real ulab silently returns an incorrect result, the desktop raises."""

from ulab import numpy as np
from ulab_samples import (
    IS_DESKTOP,
    make_floats,
    make_int8,
    make_int16,
    make_keypoints,
    make_matrix,
    make_uint16,
)

from assertions import assert_raises


def assert_rejected(error_type, function, ulab_results):
    """`function` must raise on the desktop, and return one of `ulab_results` on real ulab."""
    if IS_DESKTOP:
        with assert_raises(error_type):
            function()
    else:
        result = function()
        assert result in ulab_results, f"expected one of {ulab_results}, got {result}"


def assign(array, index, value):
    array[index] = value
    return array


def test_invalid_index_returns_none():
    for index in ([0, 1], [True, False], 1.0, True, None, ...):
        assert_rejected(IndexError, lambda index=index: make_matrix()[index], ulab_results=[None])


def test_assignment_to_a_list_index_is_ignored():
    assert_rejected(IndexError, lambda: assign(make_int8(), [0], 1)[0], ulab_results=[-128])


def test_assignment_to_a_row_mask_changes_other_elements():
    keypoints = make_keypoints()
    mask = keypoints[:, 2] > 0.5
    assert_rejected(ValueError, lambda: assign(keypoints, mask, 0)[1, 0], ulab_results=[3])


def test_mask_ignores_the_strides_of_a_view():
    view, mask = make_matrix()[:, ::-1], np.arange(6) == 3
    assert_rejected(ValueError, lambda: view[mask][0] == 6, ulab_results=[False])


def test_non_empty_array_is_true():
    int8 = make_int8()
    assert_rejected(ValueError, lambda: bool(int8 > 200), ulab_results=[True])
    assert_rejected(ValueError, lambda: bool(int8[1:2]), ulab_results=[True])


def test_membership_in_a_matrix_is_true():
    assert_rejected(ValueError, lambda: 100 in make_matrix(), ulab_results=[True])


def test_integer_true_division_depends_on_the_board():
    assert_rejected(TypeError, lambda: (make_int8() / 2)[2], ulab_results=[63, 63.5])


def test_floor_division_of_signed_arrays_is_incorrect():
    int16 = make_int16()
    assert_rejected(TypeError, lambda: (int16 // int16)[1], ulab_results=[-3])


def test_floor_division_of_an_empty_array_returns_none():
    assert_rejected(ValueError, lambda: np.zeros(0) // 2, ulab_results=[None])


def test_maximum_and_clip_of_an_empty_array_have_one_element():
    assert_rejected(ValueError, lambda: np.maximum(np.zeros(0), 0.0).shape, ulab_results=[(1,)])
    assert_rejected(ValueError, lambda: np.clip(np.zeros(0), 0, 1).shape, ulab_results=[(1,)])


def test_take_ignores_the_strides_of_a_view():
    view = make_matrix().T
    assert_rejected(
        ValueError, lambda: np.take(view, [1, 2, 3]).tolist() == [7, 9, 5], ulab_results=[False]
    )


def test_take_with_a_negative_wrapped_index_reads_out_of_bounds():
    assert_rejected(
        ValueError,
        lambda: np.take(make_int8(), [-1], mode="wrap")[0] == 127,
        ulab_results=[False, True],
    )


def test_delete_with_a_repeated_index_removes_too_many():
    assert_rejected(ValueError, lambda: len(np.delete(make_floats(), [1, 1])), ulab_results=[1])


def test_reversed_view_is_treated_as_contiguous():
    view = make_matrix()[:, ::-1]
    assert_rejected(ValueError, lambda: view.reshape((6,))[1] == 9, ulab_results=[False])
    assert_rejected(ValueError, lambda: view.tobytes()[1] == 9, ulab_results=[False])


def test_conversion_to_bool_is_false():
    assert_rejected(
        TypeError, lambda: np.array(make_floats(), dtype=np.bool)[0], ulab_results=[False]
    )


def test_norm_of_a_scalar_returns_none():
    assert_rejected(TypeError, lambda: np.linalg.norm(3), ulab_results=[None])


def test_diff_of_a_matrix_depends_on_the_version():
    assert_rejected(
        ValueError, lambda: np.diff(make_matrix())[1, 0], ulab_results=[0, -2]
    )  # ulab 6.12.0, 6.12.1.


def test_sort_of_mixed_signs_depends_on_the_version():
    assert_rejected(
        TypeError, lambda: np.sort(make_int8())[0], ulab_results=[0, -128]
    )  # ulab 6.12.0, 6.12.1.


def test_cross_and_trapz_ignore_the_strides_of_a_view():
    view = make_matrix()[0, ::-1]
    assert_rejected(
        ValueError, lambda: np.cross(view, make_floats())[0] == 25, ulab_results=[False]
    )
    assert_rejected(ValueError, lambda: np.trapz(make_matrix()[:, 1]) == 7, ulab_results=[False])


def test_uint16_shifted_by_int8_loses_its_high_byte():
    two = np.array([2], dtype=np.int8)
    assert_rejected(TypeError, lambda: np.right_shift(make_uint16(), two)[0], ulab_results=[24])
