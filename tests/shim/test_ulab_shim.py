"""The desktop `ulab` with numpy and other libraries. `portable/arrays/` compares it with ulab."""

import copy
import io
import pickle

import numpy
import PIL.Image
import pytest
import uml
from matplotlib.figure import Figure
from ulab import numpy as np

MASK_VALUES = [[0, 255, 0], [255, 255, 0]]
LENGTH_OVER_16_BITS = 70000


@pytest.fixture
def mask():
    return np.array(MASK_VALUES, dtype=np.uint8)


@pytest.fixture
def full_mask():
    return np.full((2, 3), 255, dtype=np.uint8)


def test_float_dtype_is_float32():
    matrix = np.array([[1, 9, 3], [7, 5, 6]])
    assert matrix.dtype == np.zeros(1).dtype == np.dot(matrix, matrix.T).dtype == np.float
    assert np.float == numpy.float32


def test_options_are_keyword_only(mask):
    with pytest.raises(TypeError):
        np.take(mask, [1], 0)
    with pytest.raises(TypeError):
        np.zeros(1, np.int8)


def test_dtype_that_ulab_lacks_is_rejected():
    with pytest.raises(TypeError, match="dtype must be .* got d"):
        np.zeros(1, dtype="d")


@pytest.mark.parametrize(
    ("operation", "error_type"),
    [
        (lambda a: a // 0, ZeroDivisionError),
        (lambda a: a % 0, ZeroDivisionError),
        (lambda a: a / 0, ZeroDivisionError),
        (lambda a: np.take(a, 1, axis=0), TypeError),
        (lambda a: np.take(a, (i for i in range(2))), TypeError),
        (lambda a: np.max(a.reshape((1, -1)), axis=1), ValueError),
        (lambda a: np.nonzero(a), ValueError),
        (lambda a: np.argsort(a, axis=0), ValueError),
    ],
)
def test_operation_that_crashes_a_camera_raises(operation, error_type):
    with pytest.raises(error_type):
        operation(np.ones(LENGTH_OVER_16_BITS, dtype=np.uint8))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "operation",
    [
        lambda a: a - a.copy(),
        lambda a: a.__imul__(0.0),
        lambda a: np.zeros(2) / 0.0,
        lambda a: np.zeros(2) * 1e300,
        lambda a: np.sum(a),
        lambda a: np.mean(a),
        lambda a: np.std(a),
        lambda a: np.median(a),
        lambda a: np.dot(a, np.zeros(2)),
        lambda a: np.sin(a),
    ],
)
def test_invalid_float_operation_returns_nan_without_a_warning(operation):
    assert numpy.isnan(operation(np.array([np.inf, -np.inf]))).all()


def test_comparison_direction_is_detected_in_a_specialized_function(mask):
    """CPython rewrites the bytecode of a function after several calls."""

    def compare_reflected(threshold, values):
        return threshold < values

    for _ in range(100):
        assert compare_reflected(0, 1)
        assert np.any(mask > 0)
    with pytest.raises(TypeError, match="left operand of < must be an array"):
        compare_reflected(0, mask)


def test_numpy_array_is_an_ndarray_with_a_ulab_dtype():
    values = numpy.zeros(2, numpy.uint8)
    assert isinstance(values, np.ndarray)
    assert values.dtype == np.uint8


def test_functions_return_ulab_results_for_numpy_arrays():
    assert np.sum(numpy.full((2, 2), 200, numpy.uint8), axis=0).tolist() == [144, 144]


def test_asarray_shares_memory_with_a_numpy_array():
    values = numpy.zeros(2, numpy.uint8)
    assert numpy.shares_memory(np.asarray(values), values)


@pytest.mark.parametrize(
    "sum_columns",
    [lambda a: a.sum(axis=0), lambda a: numpy.sum(a, axis=0), lambda a: a.astype(int)[0] * 2],
)
def test_numpy_functions_and_methods_return_numpy_results(full_mask, sum_columns):
    total = sum_columns(full_mask)
    assert type(total) is numpy.ndarray
    assert total.tolist() == [510] * 3


def test_numpy_statistics_return_scalars(full_mask):
    assert full_mask.mean() == numpy.median(full_mask) == 255


def test_operand_with_a_dtype_that_ulab_lacks_uses_numpy_semantics(full_mask):
    assert (full_mask + numpy.arange(3)).tolist() == [[255, 256, 257]] * 2


def test_numpy_asarray_restores_numpy_operators_and_indexing(mask):
    values = numpy.asarray(mask)
    assert (values / 2).max() == 127.5
    assert values[values[:, 0] > 0].tolist() == MASK_VALUES[1:]


def test_dtype_is_compatible_with_numpy(mask):
    assert numpy.stack([mask, mask]).dtype == mask.dtype
    assert mask.dtype.kind == "u"
    assert copy.deepcopy(mask.dtype) == np.uint8


def test_repr_is_that_of_numpy(mask):
    assert repr(mask) == repr(numpy.array(MASK_VALUES, numpy.uint8))


@pytest.mark.parametrize(
    "duplicate", [lambda a: pickle.loads(pickle.dumps(a)), copy.deepcopy, PIL.Image.fromarray]
)
def test_pickle_copy_and_pillow_preserve_the_values(mask, duplicate):
    numpy.testing.assert_array_equal(duplicate(mask), mask)
    numpy.testing.assert_array_equal(duplicate(mask.T), mask.T)


def test_numpy_testing_accepts_equal_arrays(mask):
    numpy.testing.assert_allclose(mask / 255.0, [[0, 1, 0], [1, 1, 0]])
    numpy.testing.assert_allclose(np.array([[np.nan, np.inf, 1]]), [[np.nan, np.inf, 1]])


def test_numpy_testing_reports_different_arrays(mask):
    with pytest.raises(AssertionError, match="Mismatched elements: 2 / 6"):
        numpy.testing.assert_array_equal(mask, mask[::-1])


def test_numpy_masked_arrays_accept_an_array(mask):
    masked = numpy.ma.masked_equal(mask, 0)
    assert masked[:, None].count() == 3
    assert masked.mean() == 255


def test_matplotlib_renders_the_same_as_for_numpy_arrays(mask):
    def render(values):
        figure, output = Figure(figsize=(1, 1)), io.BytesIO()
        axes = figure.subplots()
        axes.imshow(values)
        axes.plot(values[0], values[1])
        axes.scatter(values[0], values[1], c=values[0])
        figure.savefig(output, format="raw")
        return output.getvalue()

    assert render(mask) == render(numpy.asarray(mask))


def test_model_outputs_are_ulab_arrays(shared_directory):
    model = uml.Model(str(shared_directory / "models/coco_v8n_192_i8.tflite"), None)
    inputs = [np.zeros(model.input_shape[0])]
    raw_output = model.predict(inputs, callback=lambda model, inputs, outputs: outputs[0])
    assert type(raw_output[0, 0, 0]) is int
    assert type(model.predict(inputs)[0][0, 0, 0]) is float
