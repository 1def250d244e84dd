"""Measure the time and heap use of tracking, counting and tiling on the board."""

import argparse
from collections.abc import Sequence
from itertools import islice
from typing import Any

import image

from ml.tiling import Tiler
from scripts.support import board, recordings
from scripts.support.clips import Clip
from scripts.support.device_scripts import DeviceScripts, create_decode_case, serialize_cases
from scripts.support.recordings import SHARED, Recording
from yolocam.model.postprocessors import get_postprocessor_class

type ImageSource = str | tuple[str, int]  # An image's file name, or a clip's name and frame index.

TILING_THRESHOLD = 0.25
# A model, its post-processor, and an image.
TILING_CASES: tuple[tuple[str, str, ImageSource], ...] = (
    ("yolov8n_192", "YoloV8", "coco_val_mini79/000000099053.jpg"),
    ("yolov8n_192", "YoloV8", ("pets", 300)),
    ("yolov8n_192", "YoloV8", ("mall", 200)),
    ("yolov8n_192", "YoloV8", "bus.jpg"),
    ("coco_v8n_192_i8", "YoloV8", ("pets", 300)),
    ("coco_v8n_192_i8", "YoloV8", "bus.jpg"),
    ("pose_v8n_192_f32_st", "YoloV8Pose", "zidane.jpg"),
    ("seg_v8n_256_i8", "YoloV8Seg", "bus.jpg"),
    ("obb_track1_160_i8", "YoloV8Obb", "track.png"),
    ("custom_shelf1_640_i8_dense", "YoloV8", "shelf.jpg"),
)


class ViewRecorder:
    """A model stub for `Tiler` that records a model's outputs for each view, and finds nothing."""

    def __init__(self, model_name: str, postprocessor_name: str) -> None:
        self._model = recordings.load_model(model_name)
        self.postprocess = get_postprocessor_class(postprocessor_name)()
        self.recordings: list[Recording] = []

    def predict(self, inputs: Sequence[object]) -> tuple[()]:
        self.recordings.append(recordings.record_outputs(self._model, inputs[0]))
        return ()


def load_image(source: ImageSource) -> image.Image:
    if isinstance(source, str):
        return image.Image(SHARED / "images" / source)
    clip_name, frame_index = source
    return next(islice(Clip(clip_name).read_frames(), frame_index, None))


def get_time_unit(target: board.Target) -> tuple[str, float]:
    """Return the name of this benchmark's time unit, and the factor from microseconds to it."""
    return ("instructions", board.INSTRUCTIONS_PER_US) if target.firmware else ("us", 1)


def print_update_costs(device: DeviceScripts) -> None:
    time_unit, time_scale = get_time_unit(device.target)
    print(f"{'For each object':30}{'objects':>8}{time_unit:>14}{'heap bytes':>12}")
    for row in device.call_function("measure_tracking.measure_updates"):
        name, object_count, microseconds, allocated_bytes = row
        time, heap = microseconds * time_scale / object_count, allocated_bytes / object_count
        print(f"{name:30}{object_count:8}{time:14,.0f}{heap:12,.0f}")


def print_heap_samples(device: DeviceScripts, frame_count: int) -> None:
    samples = device.call_function("measure_tracking.sample_heap", frame_count)
    crossing_counts, live_bytes = zip(*samples, strict=True)
    title = f"Heap in use over {frame_count:,} frames and {crossing_counts[-1]:,} people"
    print(f"\n{title}:", *live_bytes)


def print_tiling_costs(device: DeviceScripts) -> None:
    """Print the cost of decoding five views, and all that `Tiler.predict` adds to it."""
    time_unit, time_scale = get_time_unit(device.target)
    title = f"Four tiles and the frame, {time_unit}"
    print(f"\n{title:50}{'boxes':>6}{'decoding':>12}{'Tiler':>12}{'heap bytes':>12}")
    for model_name, postprocessor, source in TILING_CASES:
        img = load_image(source)
        recorder: Any = ViewRecorder(model_name, postprocessor)
        Tiler(recorder).predict([img])
        options = {"threshold": TILING_THRESHOLD}
        files = serialize_cases(
            create_decode_case(view, postprocessor=postprocessor, options=options)
            for view in recorder.recordings
        )
        ((box_count, decoding_us, tiling_us, allocated_bytes),) = device.call_function(
            "measure_tiling.main", img.width(), img.height(), files=files
        )
        print(
            f"{f'{model_name} {source}':50}{box_count:6}{decoding_us * time_scale:12,.0f}"
            f"{tiling_us * time_scale:12,.0f}{allocated_bytes:12,}",
            flush=True,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    board.add_target_arguments(parser)
    parser.add_argument(
        "--frames", type=int, default=20_000, help="the number of frames in the heap growth check"
    )
    arguments = parser.parse_args()
    device = DeviceScripts(board.Target.from_arguments(arguments))
    with board.exit_on_error():
        print_update_costs(device)
        print_heap_samples(device, arguments.frames)
        if SHARED.is_dir():
            print_tiling_costs(device)


if __name__ == "__main__":
    main()
