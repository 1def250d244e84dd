"""The desktop `image`."""

import io

import image
import numpy
import PIL.ExifTags
import PIL.Image
import pytest
from ulab import numpy as np

GRAY = numpy.arange(256, dtype=numpy.uint8).reshape(8, 32)
# Each channel is 0 or 255, which RGB565 represents exactly.
RGB = numpy.dstack([GRAY, GRAY[::-1], GRAY[:, ::-1]]) // 128 * 255
PIXEL_ARRAYS = (GRAY, RGB, numpy.rot90(RGB), RGB[..., ::-1])
EXIF_ROTATE_CLOCKWISE = 6


@pytest.fixture
def gradient():
    """An 8 x 2 image whose rows are 0, 30, ..., 210."""
    return image.Image(8, 2, image.GRAYSCALE, buffer=bytearray(range(0, 240, 30)) * 2)


@pytest.fixture
def gpu(monkeypatch):
    monkeypatch.setattr(image, "gpu", True)


def test_drawing_rejects_float_coordinates():
    with pytest.raises(TypeError):
        image.Image(9, 9, image.RGB565).draw_rectangle((0.5, 0, 3, 3))


def test_text_is_clipped_at_every_edge():
    unclipped = image.Image(60, 40, image.GRAYSCALE).draw_string((5, 5), "Ag\n#1", scale=1.5)
    clipped = image.Image(12, 16, image.GRAYSCALE).draw_string((-5, -5), "Ag\n#1", scale=1.5)
    assert numpy.asarray(clipped).any()
    assert numpy.array_equal(clipped, unclipped.copy(roi=(10, 10, 12, 16)))


def test_software_bilinear_scaling_is_offset_by_half_a_source_pixel(gradient):
    """The expected values are the firmware's."""
    scaled = gradient.copy(x_scale=0.5, hint=image.BILINEAR)
    assert scaled.to_ndarray("B").tolist() == [[0, 45, 105, 165]]


def test_gpu_samples_pixel_centers(gradient, gpu):
    scaled = gradient.copy(x_scale=0.5, hint=image.BILINEAR)
    assert scaled.to_ndarray("B").tolist() == [[15, 75, 135, 195]]


def test_gpu_omits_a_partial_source_pixel(gradient, gpu):
    canvas = image.Image(16, 2, image.GRAYSCALE).draw_image(gradient, x_scale=2.01, y_scale=1)
    assert numpy.asarray(canvas).max() == 180


def test_rgb_channel_disables_the_gpu(gradient, gpu):
    canvas = image.Image(16, 2, image.GRAYSCALE)
    canvas.draw_image(gradient, x_scale=2.01, y_scale=1, rgb_channel=0)
    assert numpy.asarray(canvas).max() == 210


@pytest.mark.parametrize("mode", ("RGB", "RGBA", "P", "CMYK", "L", "LA", "I;16"))
def test_exif_orientation_is_applied_in_every_mode(tmp_path, mode):
    left_half_white = PIL.Image.new("L", (16, 8))
    left_half_white.paste(255, (0, 0, 8, 8))
    source = (
        PIL.Image.fromarray(numpy.asarray(left_half_white).astype("H") * 257)
        if mode == "I;16"
        else left_half_white.convert(mode)
    )
    exif = PIL.Image.Exif()
    exif[PIL.ExifTags.Base.Orientation] = EXIF_ROTATE_CLOCKWISE
    path = tmp_path / ("rotated.jpg" if mode == "CMYK" else "rotated.png")
    source.save(path, exif=exif)

    pixels = image.Image(str(path)).to_grayscale().to_ndarray("B")
    assert pixels.shape == (16, 8)
    assert pixels[:8].min() > 240
    assert pixels[8:].max() < 15


@pytest.mark.parametrize("pixels", PIXEL_ARRAYS)
@pytest.mark.parametrize("convert", (numpy.asarray, numpy.float64, np.array, PIL.Image.fromarray))
def test_image_has_the_pixels_of_its_source(pixels, convert):
    img = image.Image(convert(pixels))
    assert (img.height(), img.width()) == pixels.shape[:2]
    assert len(img.bytearray()) == img.size()
    assert numpy.array_equal(numpy.asarray(img), pixels)


@pytest.mark.parametrize("pixels", PIXEL_ARRAYS)
def test_pillow_and_notebook_exports_have_the_same_pixels(pixels):
    img = image.Image(pixels)
    assert numpy.array_equal(img.to_pil(), pixels)
    assert numpy.array_equal(PIL.Image.open(io.BytesIO(img._repr_png_())), pixels)


def test_image_shares_no_memory_with_arrays():
    source = GRAY.copy()
    img = image.Image(source)
    exported = numpy.asarray(img)
    img.clear()
    assert numpy.array_equal(source, GRAY)
    assert numpy.array_equal(exported, GRAY)


def test_transparent_pixels_are_white():
    assert image.Image(numpy.zeros((2, 2, 4), "B")).get_pixel((0, 0)) == (255, 255, 255)


@pytest.mark.parametrize("pixels", (RGB[None], RGB.T, GRAY[:0]))
def test_array_with_an_invalid_shape_is_rejected(pixels):
    with pytest.raises(ValueError, match=r"shape must be \(H, W\), \(H, W, 3\)"):
        image.Image(pixels)


def test_array_with_an_invalid_dtype_is_rejected():
    with pytest.raises(ValueError, match="dtype must be uint8.* got uint16"):
        image.Image(GRAY.astype("H"))


@pytest.mark.parametrize(
    ("pixels", "value_range"),
    (
        (RGB / 255, "0..1"),
        (np.array(GRAY) / 255.0, "0..1"),
        (RGB / 127.5 - 1, "-1..1"),
        ((RGB / 255 - 0.45) / 0.225, "-2..2.44444"),
    ),
)
def test_normalized_floats_are_rejected(pixels, value_range):
    with pytest.raises(ValueError, match=f"must be scaled to 0..255, got {value_range},"):
        image.Image(pixels)


def test_float_zeros_are_a_black_image():
    assert not numpy.asarray(image.Image(numpy.zeros((2, 2, 3)))).any()


def test_floats_are_rounded_and_clamped():
    img = image.Image(numpy.array([[-9, 0.4, 99.6, 300, numpy.nan]]))
    assert numpy.asarray(img).tolist() == [[0, 0, 100, 255, 0]]


@pytest.mark.parametrize("maximum", (255, 1023, 4095, 65535))
def test_pgm_of_any_depth_is_scaled_to_8_bits(tmp_path, maximum):
    values = (GRAY * (maximum / 255)).round().astype(">H" if maximum > 255 else "B")
    (tmp_path / "gray.pgm").write_bytes(b"P5 32 8 %d\n" % maximum + values.tobytes())
    assert numpy.array_equal(image.Image(tmp_path / "gray.pgm"), GRAY)


def test_float_tiff_is_scaled_to_8_bits(tmp_path):
    PIL.Image.fromarray(GRAY / numpy.float32(255)).save(tmp_path / "gray.tif")
    assert numpy.array_equal(image.Image(tmp_path / "gray.tif"), GRAY)


@pytest.mark.parametrize(
    ("values", "value_range"),
    (
        (GRAY.astype("f"), "0..255"),
        (GRAY.astype("H") * 4, "0..1020"),
        (GRAY.astype("i") - 5, "-5..250"),
    ),
)
def test_high_depth_file_with_an_unknown_range_is_rejected(tmp_path, values, value_range):
    PIL.Image.fromarray(values).save(tmp_path / "gray.tif")
    with pytest.raises(ValueError, match=f"got {value_range}: save the image with 8 bits"):
        image.Image(tmp_path / "gray.tif")
