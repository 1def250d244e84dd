"""The values that `Normalization` writes, and its options, on the firmware or on the shim."""

import image
from image_fixtures import ORANGE, fill_tensor, make_image
from ulab import numpy as np

from assertions import assert_allclose, assert_raises
from ml.preprocessing import Normalization
from seeded_random import SeededRandom

ORANGE_AS_INT8 = [127, 2, -95]
PADDING_RED = 115  # The letterbox's gray of 114, in RGB565.
ROUNDING_TOLERANCE = 0.51

INVALID_OPTIONS = (
    ("fit", "Stretch", "'letterbox'"),
    ("fit", None, "'letterbox'"),
    ("roi", (0, 0, 0, 5), "at least 1"),
    ("roi", (0, 0, 5), "(x, y, w, h)"),
    ("roi", 5, "(x, y, w, h)"),
    ("scale", 255, "2 values"),
    ("scale", (0, 1, 2), "2 values"),
    ("mean", 0.5, "3 values"),
    ("mean", (0.5, 0.5), "3 values"),
    ("stdev", (1, 0, 1), "3 non-zero values"),
)


def encode_orange(dtype, quantization=None, **options):
    """Return the raw values of an orange pixel."""
    source = Normalization(**options)(make_image())
    return fill_tensor(source, (1, 8, 8, 3), dtype=dtype, quantization=quantization)[0, 0].tolist()


def get_red_channel(img, *, fit):
    return fill_tensor(Normalization(fit=fit)(img), (1, 16, 16, 3))[:, :, 0]


def test_8_bit_input_spanning_0_to_1_gets_the_pixels():
    assert encode_orange("B", quantization=(1 / 255, 0)) == list(ORANGE)
    assert encode_orange("b", quantization=(1 / 255, -128)) == ORANGE_AS_INT8


def test_float_input_spans_0_to_1_by_default():
    assert_allclose(encode_orange("f"), [1, 130 / 255, 33 / 255])


def test_scale_sets_the_range_of_a_float_input():
    assert_allclose(encode_orange("f", scale=(-1, 1)), [1, 5 / 255, -189 / 255])


def test_mean_and_stdev_apply_per_channel():
    values = encode_orange("f", mean=(1, 0, 0), stdev=(1, 1, 0.5))
    assert_allclose(values, [0, 130 / 255, 66 / 255])


def test_integer_input_uses_its_own_quantization():
    assert encode_orange("b", quantization=(0.01865845, -14)) == [40, 13, -7]
    assert encode_orange("h", quantization=(1e-4, 0)) == [10000, 5098, 1294]
    assert encode_orange("H", quantization=(2e-5, 7)) == [50007, 25497, 6478]


def test_values_outside_the_dtype_saturate():
    assert encode_orange("B", quantization=(1 / 510, 0)) == [255, 255, 66]


def test_input_spanning_a_pixel_range_gets_the_whole_range():
    assert encode_orange("B", quantization=(1 / 127.5, 127)) == list(ORANGE)
    assert encode_orange("B", quantization=(1.0, 0)) == list(ORANGE)


def test_explicit_scale_overrides_the_range_of_the_input():
    assert encode_orange("b", quantization=(1 / 128, 0), scale=(0, 1)) == [127, 65, 17]


def test_channels_first_has_the_same_values_as_channels_last():
    img = make_image(40, 30).draw_rectangle((5, 9, 20, 12), color=(0, 90, 200), fill=True)
    source = Normalization()(img)
    for dtype, quantization in (("B", None), ("b", (0.02, -9)), ("h", (1e-4, 0)), ("f", None)):
        interleaved = fill_tensor(source, (1, 12, 16, 3), dtype=dtype, quantization=quantization)
        planar = fill_tensor(source, (1, 3, 12, 16), dtype=dtype, quantization=quantization)
        for channel in range(3):
            expected = interleaved[:, :, channel].flatten().tolist()
            assert_allclose(planar[channel], expected, tolerance=1e-5)


def test_one_channel_input_in_each_dtype_and_layout():
    source = Normalization()(make_image(color=200, pixformat=image.GRAYSCALE))
    for shape in ((1, 4, 4, 1), (1, 1, 4, 4)):
        for dtype, quantization, expected in (
            ("B", None, 200),
            ("f", None, 200 / 255),
            ("b", (0.02, -9), 30),
            ("h", (1e-4, 0), 7843),
        ):
            tensor = fill_tensor(source, shape, dtype=dtype, quantization=quantization)
            assert_allclose(tensor, [expected] * 16)


def test_one_channel_input_uses_the_luma_of_mean():
    source = Normalization(mean=(1, 0, 0))(make_image(color=200, pixformat=image.GRAYSCALE))
    assert_allclose(fill_tensor(source, (1, 4, 4, 1), dtype="f"), [200 / 255 - 0.299] * 16)


def test_lookup_tables_match_float_values_at_odd_sizes():
    random = SeededRandom(2)
    normalization = Normalization(mean=(0.4, 0.5, 0.6), stdev=(0.5, 0.4, 0.3))
    for width, height in ((1, 1), (7, 5), (24, 9)):
        pixels = bytearray([random.randrange(256) for _ in range(2 * width * height)])
        source = normalization(image.Image(width, height, image.RGB565, buffer=pixels))
        for shape in ((1, height, width, 3), (1, 3, height, width), (1, height, width, 1)):
            if shape == (1, 3, 1, 1):  # It is read as three rows of one channel.
                continue
            real_values = fill_tensor(source, shape, dtype="f").flatten()
            for dtype, scale, zero_point in (("b", 0.02, 9), ("B", 0.02, 120), ("h", 1e-4, 0)):
                tensor = fill_tensor(source, shape, dtype=dtype, quantization=(scale, zero_point))
                expected = (real_values / scale + zero_point).tolist()
                assert_allclose(tensor, expected, tolerance=ROUNDING_TOLERANCE)


def test_every_pixel_is_written_for_any_image_size():
    normalization = Normalization()
    for width in range(1, 130):
        source = normalization(make_image(width, 131 - width))
        assert source.roi == (0, 0, width, 131 - width)
        assert np.min(fill_tensor(source, (1, 24, 32, 3))[:, :, 0]) == 255


def test_letterbox_pads_a_wide_image_above_and_below():
    padding_rows, image_rows = [[PADDING_RED] * 16] * 2, [[255] * 16] * 12
    red = get_red_channel(make_image(64, 48), fit="letterbox")
    assert red.tolist() == padding_rows + image_rows + padding_rows


def test_letterbox_pads_a_tall_image_left_and_right():
    red = get_red_channel(make_image(13, 16), fit="letterbox")
    assert red.tolist() == [[PADDING_RED] + [255] * 13 + [PADDING_RED] * 2] * 16


def test_crop_omits_the_sides():
    img = make_image().draw_rectangle((0, 0, 8, 48), color=0, fill=True)
    assert np.min(get_red_channel(img, fit="crop")) == 255


def test_constructor_rejects_invalid_options():
    for name, value, expectation in INVALID_OPTIONS:
        with assert_raises(ValueError, name + " must", expectation, "got " + repr(value)):
            Normalization(**{name: value})


def test_assignment_rejects_invalid_options_and_keeps_the_value():
    normalization = Normalization()
    for name, value, expectation in INVALID_OPTIONS:
        previous_value = getattr(normalization, name)
        with assert_raises(ValueError, name + " must", expectation, "got " + repr(value)):
            setattr(normalization, name, value)
        assert getattr(normalization, name) == previous_value


def test_options_assigned_after_a_frame_take_effect():
    normalization, img = Normalization(), make_image()
    fill_tensor(normalization(img), (1, 8, 8, 3), dtype="f")
    normalization.mean, normalization.roi, normalization.fit = (1, 0, 0), (8, 8, 32, 16), "crop"
    source = normalization(img)
    assert_allclose(fill_tensor(source, (1, 8, 8, 3), dtype="f")[0, 0], [0, 130 / 255, 33 / 255])
    assert source.bounds == (16, 8, 16, 16)


def test_roi_outside_the_image_is_rejected():
    with assert_raises(ValueError, "64 x 48", "(64, 0, 5, 5)"):
        Normalization(roi=(64, 0, 5, 5))(make_image(64, 48))


def test_tensor_with_four_channels_is_rejected():
    with assert_raises(ValueError, "(1, H, W, C)", "(1, 8, 8, 4)"):
        fill_tensor(Normalization()(make_image()), (1, 8, 8, 4))
