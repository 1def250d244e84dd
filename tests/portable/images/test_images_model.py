"""`Model` on the real inference engine: its file, labels, inputs and cached state."""

from image_fixtures import ORANGE, make_image
from model_files import IMAGE_SHAPE, PIXEL_RANGE_INT8, UNIT_RANGE_INT8, build_model, load_model
from ulab import numpy as np

from assertions import assert_allclose, assert_raises
from ml import Normalization, preprocessing
from ml.postprocessing.yolov8 import YoloV8

VALUE_COUNT = 48  # In IMAGE_SHAPE.
IMAGENET_RANGE_INT8 = (0.0187, -14)
PIXEL_RANGE_HINT = "divide them by 255 or pass an image.Image"


def make_array(value, *, shape=IMAGE_SHAPE, dtype=np.float):
    return np.full(VALUE_COUNT, value, dtype=dtype).reshape(shape)


def assert_value_is_accepted(model, value, *, tolerance, **array_options):
    (output,) = model.predict([make_array(value, **array_options)])
    assert_allclose(output, [value] * VALUE_COUNT, tolerance=tolerance)


def read_back_labels(*lines):
    return load_model(build_model(), labels="\n".join(lines)).labels


def return_metadata(model, inputs, outputs):
    return model


def count_calls(function_name, run):
    """Return the number of times that `run()` calls a function of `ml.preprocessing`."""
    original, calls = getattr(preprocessing, function_name), []

    def record_call(*arguments):
        calls.append(arguments)
        return original(*arguments)

    setattr(preprocessing, function_name, record_call)
    try:
        run()
    finally:
        setattr(preprocessing, function_name, original)
    return len(calls)


def test_complete_file_loads_in_each_layout_with_or_without_appended_data():
    for last_field in ("operator_codes", "buffers", "subgraphs"):
        for suffix in (b"", b"PK\x03\x04" + bytes(60)):
            model = load_model(build_model(last_field=last_field) + suffix)
            assert model.input_shape == (IMAGE_SHAPE,)


def test_truncated_file_is_rejected_in_each_layout():
    for last_field in ("operator_codes", "buffers", "subgraphs"):
        data = build_model(last_field=last_field)
        # The last byte may be a string's terminator, which is not checked.
        for length in [0, 1, 7, 8] + list(range(len(data) - 2, 8, -9)):
            with assert_raises(ValueError, "model.tflite: truncated"):
                load_model(data[:length])


def test_labels_lose_their_class_ids():
    assert read_back_labels("0 person", "1 bicycle") == ["person", "bicycle"]


def test_labels_keep_their_quantities():
    assert read_back_labels("0 stars", "1 star") == ["0 stars", "1 star"]
    assert read_back_labels("0 defects") == ["0 defects"]


def test_labels_with_a_colon_can_represent_any_name():
    assert read_back_labels("0: 0 stars", "1: café", "2: café") == ["0 stars", "café", "café"]


def test_image_is_written_in_the_quantization_of_the_input():
    for quantization in (UNIT_RANGE_INT8, IMAGENET_RANGE_INT8):
        (output,) = load_model(build_model("b", quantization)).predict([make_image()])
        assert_allclose(output, [level / 255 for level in ORANGE] * 16, tolerance=0.01)


def test_inputs_must_be_a_list_with_one_item_per_input():
    model, img = load_model(build_model()), make_image()
    for inputs in (img, [], [img, img]):
        with assert_raises(ValueError, "a list of 1 input(s)"):
            model.predict(inputs)


def test_normalization_without_an_image_is_rejected():
    with assert_raises(ValueError, "Normalization(...)(img)"):
        load_model(build_model()).predict([Normalization()])


def test_callable_input_fills_the_tensor():
    def fill_buffer(buffer, shape, dtype):
        buffer[:] = bytes([127]) * VALUE_COUNT

    (output,) = load_model(build_model()).predict([fill_buffer])
    assert_allclose(output, [1] * VALUE_COUNT)


def test_pixel_array_is_rejected_for_an_integer_input_spanning_0_to_1():
    for dtype, quantization in (("b", UNIT_RANGE_INT8), ("B", (1 / 255, 0)), ("h", (3e-5, 0))):
        model = load_model(build_model(dtype, quantization))
        for array in (
            make_array(255),
            make_array(255, dtype=np.int16),
            make_image(4, 4).to_ndarray("f").reshape(IMAGE_SHAPE),
        ):
            with assert_raises(ValueError, "input 0", "..255", PIXEL_RANGE_HINT):
                model.predict([array])


def test_uint8_array_is_rejected_for_an_input_spanning_0_to_1():
    with assert_raises(ValueError, "got uint8", "image.Image(pixels)"):
        load_model(build_model()).predict([make_array(200, dtype=np.uint8)])


def test_value_that_would_wrap_below_the_range_is_rejected():
    with assert_raises(ValueError, "expected values in 0..1", "got -0.5..-0.5"):
        load_model(build_model()).predict([make_array(-0.5)])


def test_values_in_the_range_of_an_integer_input_are_accepted():
    for quantization, values in (
        (UNIT_RANGE_INT8, (0, 0.5, 1)),
        (IMAGENET_RANGE_INT8, (-2.1, 2.63)),
        (PIXEL_RANGE_INT8, (0, 255)),
    ):
        model = load_model(build_model("b", quantization))
        for value in values:
            assert_value_is_accepted(model, value, tolerance=1.01 * quantization[0])


def test_uint8_array_is_accepted_for_an_input_spanning_0_to_255():
    model = load_model(build_model("b", PIXEL_RANGE_INT8))
    assert_value_is_accepted(model, 200, tolerance=0, dtype=np.uint8)


def test_range_of_a_non_image_input_is_not_validated():
    for shape in ((1, VALUE_COUNT), (1, 2, 4, 6)):
        (output,) = load_model(build_model(shape=shape)).predict([make_array(2, shape=shape)])
        assert output.shape == shape


def test_pixel_array_is_rejected_for_a_float_input_quantized_to_0_to_1():
    model = load_model(build_model("f", quantize_to=UNIT_RANGE_INT8))
    with assert_raises(ValueError, "input 0", "maximum of 200", PIXEL_RANGE_HINT):
        model.predict([make_array(200)])


def test_pixel_array_is_rejected_for_an_unquantized_yolo_model():
    with assert_raises(ValueError, PIXEL_RANGE_HINT):
        load_model(build_model("f"), postprocess=YoloV8()).predict([make_array(200)])


def test_pixel_array_is_accepted_for_a_float_input_that_may_take_it():
    for quantize_to in (PIXEL_RANGE_INT8, None):
        model = load_model(build_model("f", quantize_to=quantize_to))
        assert_value_is_accepted(model, 200, tolerance=0)


def test_pixel_array_is_accepted_for_a_float_input_quantized_to_16_bit_pixels():
    model = load_model(build_model("f", quantize_to=(1 / 128, 0), quantized_dtype="h"))
    assert_value_is_accepted(model, 200, tolerance=0)


def test_standardized_values_are_accepted_for_a_float_input():
    model = load_model(build_model("f", quantize_to=IMAGENET_RANGE_INT8))
    for value in (-2.1, 2.63):
        assert_value_is_accepted(model, value, tolerance=0.02)


def test_metadata_is_the_same_object_in_each_frame():
    model, img = load_model(build_model(), postprocess=return_metadata), make_image()
    assert model.predict([img]) is model.predict([img])


def test_metadata_is_replaced_when_labels_are_assigned():
    model, img = load_model(build_model(), postprocess=return_metadata), make_image()
    previous_metadata = model.predict([img])
    model.labels = ["person"]
    assert model.predict([img]).labels == ["person"]
    assert previous_metadata.labels is None


def test_each_model_selects_its_encoding_once_for_temporary_normalizations():
    models, img = [load_model(build_model()) for _ in range(2)], make_image()

    def run_frames():
        for model in models * 3:
            for x in range(10):  # As many views as a 3 x 3 `Tiler` has.
                model.predict([Normalization(roi=(x, 0, 32, 24), fit="letterbox")(img)])

    assert count_calls("_select_encoding", run_frames) == len(models)


def test_cache_is_bounded_when_the_roi_changes_in_each_frame():
    writer = preprocessing.TensorWriter()
    computed_keys = []

    def record_key(_, key):
        computed_keys.append(key)
        return key

    for key in list(range(100)) + [99, 0]:
        writer.get_or_compute(record_key, key)
    assert computed_keys == list(range(100)) + [0]
