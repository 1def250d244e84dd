"""Time decoding and preprocessing on the desktop, against LiteRT's inference of the same model."""

import timeit
from collections.abc import Callable
from pathlib import Path

import image

from scripts.support import recordings
from scripts.support.recordings import SHARED
from yolocam.model.detector import Detector, ModelFile

REPEATS = 7
THRESHOLD = 0.4
# The models that detect nothing in bus.jpg, with an image of their own classes.
MODEL_IMAGES = {"custom_shelf1_640_i8_dense": "shelf.jpg", "obb_track1_160_i8": "track.png"}


def measure_milliseconds(call: Callable[[], object]) -> float:
    return 1000 * min(timeit.repeat(call, number=1, repeat=REPEATS))


def ignore_arguments(*arguments: object) -> None:
    pass


def measure_model(path: Path) -> list[float]:
    """Return the milliseconds of inference, of decoding, and of filling the input tensor."""
    model_file = ModelFile(path)
    model = model_file.model
    postprocessor = Detector(model_file).create_postprocessor(threshold=THRESHOLD)
    img = image.Image(SHARED / "images" / MODEL_IMAGES.get(path.stem, "bus.jpg"))
    recording = recordings.record_outputs(model, img)
    fill_tensor = recordings.create_tensor_filler(model, img)
    return [
        # An input that is a function fills the tensor; this one leaves the image in it.
        measure_milliseconds(lambda: model.predict([ignore_arguments], callback=ignore_arguments)),
        measure_milliseconds(lambda: recording.decode(postprocessor)),
        measure_milliseconds(fill_tensor),
    ]


def main() -> None:
    recordings.require_shared_directory()
    print(f"{f'minimum milliseconds of {REPEATS}':32} inference  decoding  filling the input")
    for path in sorted(SHARED.glob("models/*.tflite")):
        print(f"{path.stem:32}", *(f"{time:9.2f}" for time in measure_model(path)), flush=True)


if __name__ == "__main__":
    main()
