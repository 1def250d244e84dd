"""Time each stage of a VGA frame with OpenMV's person model: stock, yolocam, and prepared."""

from collections.abc import Iterator
from pathlib import Path

import image
from uml.graph import Graph
from uml.writer import serialize_graph

from scripts.support import board, recordings
from scripts.support.device_scripts import DeviceScripts
from scripts.support.prepared_models import load_model_from_bytes
from scripts.support.recordings import SHARED
from yolocam.prepare import plan, source

MODEL_NAME = "yolov8n_192"
FRAME_SIZE = (640, 480)
SCENES = {
    "one person": SHARED / "images/coco_val_mini79/000000109313.jpg",
    "a few people": SHARED / "images/coco_val_tiny80/000000360960.jpg",
    "a group": SHARED / "images/coco_val_tiny80/000000064523.jpg",
}
STOCK, YOLOCAM, PREPARED = "stock", "yolocam", "yolocam, prepared"
STAGES = ("input", "network", "tail", "decoding", "tracking", "drawing")

type StageTimes = dict[str, float]  # Microseconds by stage.


def _build_input_only_model(model: Graph) -> bytes:
    """Return a model with the same input and no operators: its `predict` only fills the input."""
    return serialize_graph(model.extract_subgraph(model.inputs, model.inputs))


def _compute_tail_input(export: source.Source, frame: image.Image) -> bytes:
    """Return the concatenated raw outputs of the last convolutions for `frame`."""
    graph = export.model_file.graph
    body = serialize_graph(graph.extract_subgraph(graph.inputs, export.tail.inputs))
    recording = recordings.record_outputs(load_model_from_bytes(body), frame)
    return b"".join(output.tobytes() for output in recording.outputs)


def _measure_scene(
    image_path: Path, export: source.Source, device: DeviceScripts
) -> Iterator[tuple[str, int, StageTimes]]:
    """Yield the label, the number of detections and the stage times of each row."""
    frame = recordings.load_camera_frame(image_path, FRAME_SIZE)
    exported_files = {
        "model.tflite": export.model_file.data,
        "empty.tflite": _build_input_only_model(export.model_file.graph),
        "tail.tflite": serialize_graph(export.tail),
        "tail.bin": _compute_tail_input(export, frame),
    }
    prepared = plan.prepare_model(export)
    prepared_files = {
        "model.tflite": prepared.serialize(),
        "empty.tflite": _build_input_only_model(prepared.graph),
    }
    rows = {STOCK: exported_files, YOLOCAM: exported_files, PREPARED: prepared_files}
    for label, model_files in rows.items():
        use_stock, has_tail = label == STOCK, "tail.tflite" in model_files
        files = model_files | {"frame.bin": bytes(frame.bytearray())}
        detection_count, times = device.call_function(
            "measure_frame.main", use_stock, has_tail, *FRAME_SIZE, files=files
        )[-1]
        yield label, detection_count, times


def _print_scene(name: str, export: source.Source, device: DeviceScripts) -> None:
    time_scale = device.target.time_units_per_us
    columns = (*STAGES, "sum", "GPU input", "GPU sum")
    print(f"\n{name:20}boxes", *(f"{column:>10}" for column in columns))
    tail_and_decoding = {}
    for label, detection_count, times in _measure_scene(SCENES[name], export, device):
        total = sum(times.get(stage, 0) for stage in STAGES if stage != "network")
        gpu_input = times["input on a GPU"]
        values = (*map(times.get, STAGES), total, gpu_input, total - times["input"] + gpu_input)
        cells = (f"{value * time_scale:10,.0f}" if value else f"{'-':>10}" for value in values)
        print(f"{label:20}{detection_count:5}", *cells, flush=True)
        tail_and_decoding[label] = times["tail"] + times["decoding"]
    speedup = tail_and_decoding[STOCK] / tail_and_decoding[PREPARED]
    print(f"tail and decoding, prepared against stock: {speedup:.0f} times faster")


def main() -> None:
    target = board.parse_target(__doc__)
    recordings.require_shared_directory()
    print("Times are", target.time_unit)
    print("network: up to the last convolutions. tail: the operators after them.")
    print("sum: all stages but the network. GPU: less the scaling, which the N6 and AE3 offload.")
    export, device = (
        source.load_source(recordings.get_model_path(MODEL_NAME)),
        DeviceScripts(target),
    )
    with board.exit_on_error():
        for name in SCENES:
            _print_scene(name, export, device)


if __name__ == "__main__":
    main()
