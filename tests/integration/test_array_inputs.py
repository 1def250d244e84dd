"""Arrays as inputs of real models."""

import image
import numpy
import PIL.Image
import pytest

import ml
from ml.postprocessing.yolov8 import YoloV8

# Their inputs are uint8, int8 and float32, and each spans 0..1.
MODEL_NAMES = ("yolov8n_192", "coco_v8n_192_i8", "pose_v8n_224_f32")


@pytest.fixture(params=MODEL_NAMES)
def model(request, shared_directory):
    return ml.Model(shared_directory / "models" / f"{request.param}.tflite")


def test_uint8_pixels_are_rejected_with_or_without_a_batch_axis(model):
    batch = numpy.full(model.input_shape[0], 200, numpy.uint8)
    for pixels in (batch, batch[0]):
        with pytest.raises(ValueError, match=r"uint8: pass image.Image\(pixels\)"):
            model.predict([pixels])


@pytest.mark.parametrize("dtype", ["float32", "float64", "int64"])
def test_pixels_in_0_to_255_are_rejected(model, dtype):
    with pytest.raises(ValueError, match="200.*divide them by 255"):
        model.predict([numpy.full(model.input_shape[0], 200, dtype)], callback=YoloV8())


def test_values_from_0_to_1_are_accepted(model):
    shape = model.input_shape[0]
    (output,) = model.predict([numpy.linspace(0, 1, numpy.prod(shape)).reshape(shape)])
    assert output.shape == model.output_shape[0]


def test_image_from_an_array_or_pillow_gives_the_same_boxes_as_the_file(
    person_model_path, bus_image_path
):
    model = ml.Model(person_model_path, YoloV8())
    expected = model.predict([image.Image(bus_image_path)])
    assert len(expected[0]) >= 3
    with PIL.Image.open(bus_image_path) as pillow_image:
        for source in (pillow_image, numpy.asarray(pillow_image)):
            assert model.predict([image.Image(source)]) == expected
