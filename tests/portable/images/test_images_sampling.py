"""The positions at which an image is sampled, by the software scaler and by a GPU."""

import image
from image_fixtures import fill_tensor, make_image, run_on_each_scaler
from ulab import numpy as np

from assertions import assert_allclose
from fake_model import NORMALIZED_BOX, FakeModel, make_output, round_scores
from ml.postprocessing.yolov8 import YoloV8
from ml.preprocessing import Normalization
from seeded_random import SeededRandom

FITS = ("stretch", "letterbox", "crop")
GRAY_192 = (1, 192, 192, 1)
PADDING_GRAY = 114
IS_SHIM = hasattr(image, "gpu")


def make_ramp(width, height, *, axis, start, gain):
    """Return a gray image whose value is (position - `start`) * `gain` along `axis` (0 is x)."""
    img = image.Image(width, height, image.GRAYSCALE)
    for index in range(height if axis else width):
        value = max(0, min(255, int((index + 0.5 - start) * gain)))
        line = (0, index, width, 1) if axis else (index, 0, 1, height)
        img.draw_rectangle(line, value, fill=True)
    return img


def decode_box(box, source, *, shape, anchor_count):
    """Return the result of `YoloV8` for one normalized box in the tensor of `source`."""
    output = make_output([box + [0.9]], anchor_count=anchor_count)
    return YoloV8()(FakeModel(output, input_shape=shape), [source], [output.tensor])


@run_on_each_scaler
def test_sampled_matches_the_positions_read_from_a_ramp(is_gpu):
    random, gain = SeededRandom(1), 4
    for case in range(60):
        axis, fit = case % 2, FITS[case % 3]
        origin = random.randrange(90), random.randrange(50)
        roi = origin + (20 + random.randrange(44), 20 + random.randrange(44))
        width, height = random.choice(((16, 16), (24, 12), (96, 80), roi[2:]))
        img = make_ramp(160, 120, axis=axis, start=roi[axis], gain=gain)
        source = Normalization(roi=roi, fit=fit)(img)
        tensor = fill_tensor(source, (1, height, width, 1))[:, :, 0]
        values = (tensor[:, width // 2] if axis else tensor[height // 2]).tolist()
        stride = source.sampled[2 + axis] / len(values)
        margin = 2 + stride  # At the edges the scaler repeats pixels, and the padding starts.
        minimum = source.bounds[axis] + margin
        maximum = source.bounds[axis] + source.bounds[2 + axis] - margin
        errors = []
        for index, value in enumerate(values):
            position = source.sampled[axis] + (index + 0.5) * stride
            if minimum < position < maximum:
                errors.append(abs(value / gain + roi[axis] - position))
        assert max(errors) < 0.2, (roi, fit, width, height, errors)


def test_boxes_map_to_image_pixels_for_each_fit():
    img = image.Image(640, 480, image.GRAYSCALE)
    for fit, roi, box, expected_rect in (
        ("stretch", None, NORMALIZED_BOX, (240, 120, 160, 240)),
        ("stretch", (320.0, 239.9, 999, 999), NORMALIZED_BOX, (440, 300, 80, 120)),
        ("crop", None, NORMALIZED_BOX, (260, 120, 120, 240)),
        ("letterbox", None, [0.5, 0.3125, 0.25, 0.1875], (240, 60, 160, 120)),
        ("letterbox", None, [0.5, 0.5, 1, 1], (0, 0, 640, 480)),
        ("letterbox", (100, 40, 200, 400), [0.5, 0.5, 1, 0.5], (100, 140, 200, 200)),
        ("letterbox", None, [0.5, 0.95, 0.5, 0.1], None),  # Entirely in the padding.
    ):
        source = Normalization(roi=roi, fit=fit)(img)
        fill_tensor(source, GRAY_192)
        source.sampled = source.roi  # As with an ideal scaler.
        result = decode_box(box, source, shape=GRAY_192, anchor_count=756)
        assert round_scores(result) == ([[(expected_rect, 900)]] if expected_rect else [])


def make_blurred_square():
    """Return a square centered on (240, 180), with soft edges so that sampling keeps its center."""
    img = image.Image(480, 360, image.GRAYSCALE)
    for inset in range(0, 50, 2):
        square = (190 + inset, 130 + inset, 100 - 2 * inset, 100 - 2 * inset)
        img.draw_rectangle(square, 120 + 2 * inset, fill=True)
    return img


@run_on_each_scaler
def test_centroid_in_the_tensor_maps_to_the_drawn_position(is_gpu):
    img, shape = make_blurred_square(), (1, 64, 64, 1)
    pixel_centers = (np.array(range(64)) + 0.5) / 64
    for fit in FITS:
        for roi in (None, (83, 44, 391, 277), (127, 31, 230, 300)):
            source = Normalization(roi=roi, fit=fit)(img)
            weights = np.maximum(np.array(fill_tensor(source, shape)[:, :, 0]) - 122, 0.0)
            centroid = [
                np.sum(np.sum(weights, axis=axis) * pixel_centers) / np.sum(weights)
                for axis in (0, 1)
            ]
            result = decode_box(centroid + [0.25, 0.25], source, shape=shape, anchor_count=84)
            (x, y, w, h), _ = result[0][0]
            assert_allclose((x + w / 2, y + h / 2), (240, 180), tolerance=1)


@run_on_each_scaler
def test_sampled_depends_on_the_scaler_and_roi_does_not(is_gpu):
    img = image.Image(640, 480, image.GRAYSCALE)
    for roi, expected in (
        ((0, 0, 640, 480), (0, 0, 640, 480) if is_gpu else (-5 / 3, -1.25, 640, 480)),
        ((82, 82, 480, 384), (80, 82, 480, 384) if is_gpu else (78.75, 81, 480, 384)),
        ((7, 9, 192, 192), (7, 9, 192, 192)),
    ):
        normalization = Normalization(roi=roi)
        for _ in range(2):  # The second frame uses the cached geometry.
            source = normalization(img)
            fill_tensor(source, GRAY_192)
            assert source.roi == source.bounds == roi
            assert isinstance(source.sampled, tuple)
            assert_allclose(source.sampled, expected)


@run_on_each_scaler
def test_letterbox_includes_the_last_row_and_column(is_gpu):
    small_cases = [(width, 41 - width, 64) for width in range(1, 41)]
    for width, height, tensor_size in [(320, 240, 192), (240, 320, 192)] + small_cases:
        img = make_image(width, height, color=0, pixformat=image.GRAYSCALE)
        source = Normalization(fit="letterbox")(img.set_pixel((width - 1, height - 1), 200))
        tensor = fill_tensor(source, (1, tensor_size, tensor_size, 1))
        assert source.bounds == (0, 0, width, height)
        if is_gpu or tensor_size == 64:  # Software downscaling never reads the last pixel.
            assert np.max(np.where(tensor == PADDING_GRAY, 0, tensor)) > 60, (width, height)
        assert_allclose(source.sampled[2:], source.roi[2:])


@run_on_each_scaler
def test_thin_roi_reads_only_its_own_pixels(is_gpu):
    for roi in ((300, 7, 1, 1), (300, 7, 1, 31), (7, 37, 301, 1), (390, 5, 2, 9), (0, 0, 1, 3)):
        img = make_image(400, 40, color=0, pixformat=image.GRAYSCALE)
        source = Normalization(roi=roi)(img.draw_rectangle(roi, 200, fill=True))
        tensor = fill_tensor(source, (1, 8, 192, 1))
        assert np.min(tensor) == np.max(tensor) == 200, roi
        assert_allclose(source.sampled, roi, tolerance=1 + roi[3] / 16)


@run_on_each_scaler
def test_thin_roi_far_from_the_origin_keeps_both_columns(is_gpu):
    img = make_ramp(400, 8, axis=0, start=398, gain=100)
    tensor = fill_tensor(Normalization(roi=(398, 0, 2, 8))(img), (1, 8, 192, 1))
    assert (tensor[0, 0, 0], tensor[0, 191, 0]) == (50, 150)


if IS_SHIM:  # The cases are the limits of the GPU that the shim emulates.

    @run_on_each_scaler
    def test_software_scaler_is_detected_for_images_that_the_gpu_rejects(is_gpu):
        for img, roi, channel_count in (
            (make_image(), (0, 0, 32, 32), 1),
            (make_image(2080, 32), (0, 0, 32, 32), 3),
            (make_image(32, 1040), (0, 0, 32, 32), 3),
            (make_image(1280, 32), (1100, 0, 32, 32), 3),
        ):
            source = Normalization(roi=roi)(img)
            fill_tensor(source, (1, 16, 16, channel_count))
            assert source.sampled == (roi[0] - 1, -1, 32, 32)

else:  # The shim has neither format.

    def test_bayer_and_yuv_images_of_the_tensor_size_are_converted():
        for pixformat, pixel in ((image.BAYER, b"\xa0"), (image.YUV422, b"\xa0\x80")):
            img = image.Image(32, 32, pixformat, buffer=bytearray(pixel * 1024))
            for channel_count in (1, 3):
                for fit, roi in (
                    ("stretch", None),
                    ("letterbox", (0, 4, 32, 16)),
                    ("stretch", (0, 0, 1, 32)),
                ):
                    source = Normalization(roi=roi, fit=fit)(img)
                    tensor = fill_tensor(source, (1, 32, 32, channel_count))
                    assert np.min(tensor[8:24]) > 154
                    assert np.max(tensor) < 166
