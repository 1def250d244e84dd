"""The functions of `ml.utils`, as the firmware's other post-processors call them."""

from ulab import numpy as np

from assertions import assert_allclose, assert_raises
from fake_model import INF, NAN, FakeModel, FakeOutput
from ml.utils import best_first, dequantize, logit, quantize, sigmoid, threshold

FLOAT_OUTPUT, INT8_OUTPUT = 0, 1
MODEL = FakeModel(
    FakeOutput((1, 1, 1)), FakeOutput((1, 1, 1), dtype="b", scale=1 / 256, zero_point=-128)
)
SIGNED_SCORES = [
    np.array([-100, 5, -3, 5, 100], dtype=dtype) for dtype in (np.int8, np.int16, np.float)
]
MATRIX = np.array([[1, 9, 3], [7, 5, 6], [0, 0, 8]], dtype=np.uint8)


def select_indices(scores, *, above=None, below=None, **options):
    """Call `threshold`, with a negative scale for `below`."""
    if below is None:
        return threshold(scores, above, 0.1, **options).tolist()
    return threshold(scores, below, -0.1, **options).tolist()


def test_logit_and_sigmoid_of_floats():
    assert_allclose([sigmoid(0.0), sigmoid(logit(0.4)), logit(0.75)], [0.5, 0.4, 1.0986])


def test_sigmoid_inverts_logit_of_array():
    assert_allclose(sigmoid(logit(np.array([0.1, 0.9]))), [0.1, 0.9])


def test_sigmoid_of_int8_array_does_not_overflow():
    assert_allclose(sigmoid(np.array([-80, 3], dtype=np.int8)), [0, 0.9526])


def test_logit_of_zero_and_one_is_infinite():
    assert (logit(0.0), logit(1.0)) == (-INF, INF)


def test_float_output_is_not_converted():
    raw_values = np.array([-128, 0, 127], dtype=np.int8)
    assert quantize(MODEL, 0.4) == 0.4
    assert dequantize(MODEL, raw_values, FLOAT_OUTPUT) is raw_values


def test_quantize_does_not_round():
    assert_allclose([quantize(MODEL, 0.4, INT8_OUTPUT)], [-25.6])


def test_dequantize_accepts_int_array_and_array_element():
    raw_values = np.array([-128, 0, 127], dtype=np.int8)
    assert_allclose([dequantize(MODEL, 102, INT8_OUTPUT)], [0.8984])
    assert_allclose(dequantize(MODEL, raw_values, INT8_OUTPUT), [0, 0.5, 0.9961])
    assert_allclose([dequantize(MODEL, raw_values[2], INT8_OUTPUT)], [0.9961])


def test_round_trip_does_not_modify_float_array():
    raw_values = np.array([-128.0, 0.0])
    real_values = dequantize(MODEL, raw_values, INT8_OUTPUT)
    assert_allclose(quantize(MODEL, real_values, INT8_OUTPUT), [-128, 0])
    assert_allclose(raw_values, [-128, 0])


def test_threshold_is_strict():
    for scores in SIGNED_SCORES:
        assert select_indices(scores, above=5) == [4]
        assert select_indices(scores, above=-3.5) == [1, 2, 3, 4]


def test_threshold_selects_lower_scores_for_negative_scale():
    for scores in SIGNED_SCORES:
        assert select_indices(scores, below=5) == [0, 2]


def test_threshold_may_be_outside_range_of_dtype():
    for scores in SIGNED_SCORES:
        for magnitude in (200, 200.0, 40000):
            assert len(threshold(scores, magnitude, scale=1)) == 0
            assert len(threshold(scores, -magnitude, scale=1)) == len(scores)
            assert len(threshold(scores, magnitude, scale=-1)) == len(scores)
            assert len(threshold(scores, -magnitude, scale=-1)) == 0


def test_nan_threshold_selects_nothing():
    for scores in SIGNED_SCORES:
        assert len(threshold(scores, NAN, scale=1)) == 0


def test_threshold_returns_uint16():
    for scores in SIGNED_SCORES:
        assert threshold(scores, 5, scale=1).dtype == np.uint16


def test_threshold_accepts_empty_array():
    assert len(threshold(np.zeros(0), 0.5, scale=1)) == 0
    assert len(threshold(np.zeros((0, 3)), 0.5, scale=1, find_max=True)) == 0


def test_threshold_accepts_strided_views():
    assert select_indices(MATRIX[:, 1], above=4) == [0, 1]
    assert select_indices(MATRIX[0][::-1], above=2) == [0, 1]
    assert select_indices(MATRIX[:, 1:2], above=4) == [0, 1]
    assert select_indices(MATRIX[:, 1:2], above=4, find_max=True) == [0, 1]


def test_threshold_repeats_row_index_for_each_passing_score():
    assert select_indices(MATRIX, above=5) == [0, 1, 1, 2]


def test_find_max_reduces_each_row_to_best_score():
    assert select_indices(MATRIX, above=7, find_max=True) == [0, 2]
    assert select_indices(MATRIX.T, above=7, find_max=True) == [1, 2]
    assert select_indices(MATRIX, below=2, find_max=True) == [0, 2]


def test_find_max_axis_zero_reduces_each_column():
    assert select_indices(MATRIX, above=7, find_max=True, find_max_axis=0) == [1, 2]
    assert select_indices(MATRIX[1:2], above=5, find_max=True, find_max_axis=0) == [0, 2]


def test_threshold_ignores_nan_scores():
    scores = np.array([[NAN, 0.9], [0.1, NAN], [NAN, NAN], [INF, 0]])
    assert select_indices(scores, above=0.5, find_max=True) == [0, 3]
    assert select_indices(scores[:, 0], above=-1.0) == [1, 3]


def test_threshold_accepts_at_most_65535_scores():
    scores = np.zeros(65536, dtype=np.int8)
    scores[65534] = 1
    assert select_indices(scores[:65535], above=0) == [65534]
    with assert_raises(ValueError, "65535", "65536"):
        select_indices(scores, above=0)


def test_best_first_of_empty_result_is_empty_list():
    assert best_first(()) == []
    assert best_first([[]]) == []


def test_best_first_sorts_stably_and_inserts_class_id():
    result = [[("a", 0.5), ("b", 0.5)], [], [("c", 0.9, "extra"), ("d", 0.5)]]
    expected = [("c", 0.9, 2, "extra"), ("a", 0.5, 0), ("b", 0.5, 0), ("d", 0.5, 2)]
    assert best_first(result) == expected
