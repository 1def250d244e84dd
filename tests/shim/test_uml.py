"""The desktop's `uml` gives a camera's outputs. Expected values are from the emulated board."""

import math
import zlib

import numpy
import pytest
import uml
from uml.writer import create_options

from tiny_models import build_model, create_tensor

# For the input of `fill_with_ramp`: `model.ram`, and `binascii.crc32` of each raw output. The
# outputs are too large to store, and the comparison has to be bit-exact.
BOARD_RESULTS = {
    "yolov8n_192": (521_360, [2059789004]),
    "coco_v8n_320_i8": (1_314_144, [3657726670]),
    "pose_11n_256_i8": (1_208_272, [791606208]),
    "seg_v8n_256_i8": (2_630_096, [844583180, 240904410]),
    "obb_track1_160_i8": (428_192, [2892026591]),
}


def create_ramp(byte_count):
    return (numpy.arange(byte_count) % 251).astype(numpy.uint8)


def fill_with_ramp(buffer, shape, dtype):
    buffer[:] = create_ramp(len(buffer)).tobytes()


def predict_raw(model, source):
    return model.predict([source], callback=lambda _, __, outputs: list(map(numpy.array, outputs)))


def compute_output_checksums(model):
    return [zlib.crc32(output) for output in predict_raw(model, fill_with_ramp)]


@pytest.fixture
def load_model(tmp_path):
    def load(*operators):
        path = tmp_path / "tiny.tflite"
        path.write_bytes(build_model(*operators))
        return uml.Model(str(path), None)

    return load


@pytest.mark.parametrize("name", BOARD_RESULTS)
def test_outputs_match_board(shared_directory, name):
    _, expected_checksums = BOARD_RESULTS[name]
    model = uml.Model(str(shared_directory / f"models/{name}.tflite"), None)
    assert compute_output_checksums(model) == expected_checksums


@pytest.mark.parametrize("name", BOARD_RESULTS)
def test_arena_estimate_is_within_3_percent_of_board(shared_directory, name):
    expected_bytes, _ = BOARD_RESULTS[name]
    model = uml.Model(str(shared_directory / f"models/{name}.tflite"), None)
    assert model.ram == pytest.approx(expected_bytes, rel=0.03)


def test_optimized_kernels_differ_from_board(person_model_path, fast_kernels):
    _, board_checksums = BOARD_RESULTS[person_model_path.stem]
    assert compute_output_checksums(uml.Model(str(person_model_path), None)) != board_checksums


@pytest.mark.parametrize(
    ("scale", "zero_point", "raw_input", "expected"),
    [(0.055151388, 22, -29, -114), (0.0037910864, 67, -14, -20), (2.065198, -19, -22, -128)],
)
def test_sigmoid_rounds_as_on_board(load_model, scale, zero_point, raw_input, expected):
    """LiteRT's own kernel gives `expected + 1` for these inputs."""
    source = create_tensor("int8", (256,), scale=scale, zero_point=zero_point)
    output = create_tensor("int8", (256,), scale=1 / 256, zero_point=-128)

    def fill_with_every_value(buffer, shape, dtype):
        buffer[:] = numpy.arange(-128, 128, dtype=numpy.int8).tobytes()

    (table,) = predict_raw(load_model(("LOGISTIC", [source], output)), fill_with_every_value)
    assert table[raw_input + 128] == expected


def requantize_as_gemmlowp(accumulators, multiplier):
    """Round twice: after the Q31 multiplication, and after the shift. `multiplier` is below 0.5."""
    mantissa, exponent = math.frexp(multiplier)
    products = (accumulators * round(mantissa * 2**31) + 2**30) >> 31
    magnitudes = (abs(products) + (1 << -exponent - 1)) >> -exponent
    return (numpy.sign(products) * magnitudes).clip(-128, 127)


def test_fully_connected_requantizes_in_integers(load_model):
    input_scale, weight_scale, output_scale = numpy.float32([0.1, 0.013, 0.07]).tolist()
    weights, bias = numpy.arange(512).reshape(64, 8) % 23 - 11, numpy.arange(64)
    inputs = [
        create_tensor("int8", (16, 8), scale=input_scale),
        create_tensor("int8", weights.shape, scale=weight_scale, values=weights),
        create_tensor("int32", bias.shape, scale=input_scale * weight_scale, values=bias),
    ]
    output = create_tensor("int8", (16, 64), scale=output_scale)
    model = load_model(("FULLY_CONNECTED", inputs, output, create_options("FullyConnectedOptions")))

    (actual,) = predict_raw(model, fill_with_ramp)

    accumulators = create_ramp(16 * 8).view(numpy.int8).reshape(16, 8) @ weights.T + bias
    expected = requantize_as_gemmlowp(accumulators, input_scale * weight_scale / output_scale)
    numpy.testing.assert_array_equal(actual, expected)


@pytest.fixture
def quantize(load_model):
    """Returns the raw input values that a model receives for an array of floats."""

    def run(values, *, dtype, scale=1.0, zero_point=0):
        shape = (len(values),)
        source, output = (
            create_tensor(dtype, shape, scale=scale, zero_point=zero_point) for _ in range(2)
        )
        shape_constant = create_tensor("int32", (1,), values=shape)
        model = load_model(("RESHAPE", [source, shape_constant], output))
        return predict_raw(model, numpy.array(values, numpy.float32))[0].tolist()

    return run


def test_float_input_is_quantized_with_fused_multiply_add(quantize):
    """Rounding the product to float32 before the addition would give -112 and -105."""
    values = numpy.array([16, 23]) / 255
    assert quantize(values, dtype="int8", scale=0.003921568, zero_point=-128) == [-111, -104]


def test_float_input_is_quantized_with_30_bit_scale(quantize):
    """The full float32 scale would give -64, -1 and 126 for the last three values."""
    values = numpy.array([63, 64, 127, 255]) / 255
    assert quantize(values, dtype="int8", scale=1 / 255, zero_point=-128) == [-65, -63, 0, 127]


def test_float_input_is_rounded_only_once(quantize):
    """The exact sum is 6e-13 above a float32 tie; rounding it to float64 first gives -32767."""
    raw = quantize([0.0038667868], dtype="int16", scale=0.0038630143, zero_point=-32768)
    assert raw == [-32766]


@pytest.mark.parametrize(
    ("dtype", "value", "expected"),
    [
        ("int8", -1.9, -1),
        ("int8", 130, -126),
        ("int8", 1e20, -1),
        ("int8", math.inf, -1),
        ("int8", math.nan, 0),
        ("uint8", -3, 0),
        ("uint8", 257.9, 1),
    ],
)
def test_float_input_is_truncated_and_wrapped_as_on_board(quantize, dtype, value, expected):
    assert quantize([value], dtype=dtype) == [expected]


def test_output_is_dequantized_with_30_bit_scale(load_model):
    source, output = (create_tensor("uint8", (2,), scale=1 / 255) for _ in range(2))
    model = load_model(("RESHAPE", [source, create_tensor("int32", (1,), values=2)], output))
    (actual,) = model.predict([fill_with_ramp])
    expected_scale = numpy.nextafter(numpy.float32(1 / 255), numpy.float32(0))
    numpy.testing.assert_array_equal(numpy.asarray(actual), [0, expected_scale])


def create_depthwise_with_invalid_bias_axis():
    scales = [0.5, 0.25]
    bias = create_tensor("int32", (2,), scale=scales, values=[4, 4], quantized_axis=3)
    weights = create_tensor("int8", (1, 1, 1, 2), scale=scales, values=2, quantized_axis=3)
    options = create_options("DepthwiseConv2DOptions", strideW=1, strideH=1, depthMultiplier=1)
    source, output = (create_tensor("int8", (1, 1, 1, 2), scale=1.0) for _ in range(2))
    return "DEPTHWISE_CONV_2D", [source, weights, bias], output, options


def test_bias_with_quantized_axis_of_its_filter_is_accepted(load_model):
    model = load_model(create_depthwise_with_invalid_bias_axis())
    (output,) = model.predict([numpy.full((1, 1, 1, 2), 10.0)])
    assert output.flatten().tolist() == [12, 6]


@pytest.mark.parametrize(
    "other_operators", [[], [create_depthwise_with_invalid_bias_axis()]], ids=["as is", "patched"]
)
def test_load_error_includes_litert_reason(load_model, other_operators):
    custom_operator = ("MyCustom", [create_tensor("float32")], create_tensor("float32"))
    with pytest.raises(ValueError, match="tiny.tflite: LiteRT cannot load it: .*op: MyCustom"):
        load_model(*other_operators, custom_operator)


def test_hybrid_model_that_litert_miscomputes_is_rejected(shared_directory):
    with pytest.raises(ValueError, match="depthwise weights have a single scale"):
        uml.Model(str(shared_directory / "models/more/hybrid_v10n_320.tflite"), None)
