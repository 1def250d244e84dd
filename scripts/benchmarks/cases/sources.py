"""The recordings that benchmark cases decode."""

import image

from scripts.support import recordings
from scripts.support.recordings import SHARED, Recording


def load_reference_frame(name: str) -> Recording:
    return next(
        frame for frame in recordings.load_recordings(SHARED / "frames") if frame.name == name
    )


def record_model(model_name: str, image_name: str = "bus.jpg", name: str = "") -> Recording:
    """Run a shared model on a shared image. The recording's `name` defaults to the model's."""
    img = image.Image(SHARED / "images" / image_name)
    return recordings.record_outputs(recordings.load_model(model_name), img, name or model_name)
