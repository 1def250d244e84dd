"""Measure AP on COCO images and on video: against the stock decoder, and after `prepare`."""

import argparse
from collections import defaultdict
from collections.abc import Iterator, Sequence

import uml

import ml
from ml.postprocessing.yolov8 import YoloV8
from ml.typedefs import ModelInfo, Result, Tensors
from scripts.support import board
from scripts.support.clips import CLIP_NAMES, Clip
from scripts.support.device_scripts import Case, DeviceScripts, create_decode_case
from scripts.support.prepared_models import (
    PREPARED_SIZES,
    format_prepared_label,
    load_prepared_model,
)
from scripts.support.recordings import (
    SHARED,
    create_recording,
    load_model,
    require_shared_directory,
)
from yolocam import datasets
from yolocam.cli.arguments import add_fast_option
from yolocam.evaluation import Evaluator, measures
from yolocam.media import images
from yolocam.model.postprocessors import get_postprocessor_class
from yolocam.prepare.plan import Size

SECTIONS = ("images", "clips", "tasks")
IMAGE_THRESHOLDS = (0.4, 0.25, 0.1, 0.05)
CLIP_THRESHOLD = 0.25
TASK_THRESHOLD = 0.05
COCO_KEYPOINT_COUNT = 17
MODEL_TASKS = {
    "pose_11n_256_i8": "pose",
    "pose_v8n_192_f32_st": "pose",
    "seg_v8n_256_i8": "segment",
}
# Each task's post-processor and annotation file.
TASKS = {
    "pose": ("YoloV8Pose", "person_keypoints_val2017.json"),
    "segment": ("YoloV8Seg", "instances_val2017.json"),
}

type Inference = tuple[ModelInfo, Sequence[object], Tensors]  # The arguments of a post-processor.
type Row = dict[str, float]  # AP by column.


def run_inference(model: ml.Model, model_input: object) -> Inference:
    """Run `model` once, and copy its outputs so that several post-processors can decode them."""

    def copy_outputs(model: ModelInfo, inputs: Sequence[object], outputs: Tensors) -> Inference:
        return model, inputs, [output.copy() for output in outputs]

    inference: Inference = model.predict([model_input], callback=copy_outputs)
    return inference


class AblationDecoder:
    """Decodes with plain NMS, then with the scaler's offset corrected, then with voting too."""

    def __init__(self, threshold: float) -> None:
        self.defaults = YoloV8(threshold)
        self._without_voting = YoloV8(threshold, vote=False)

    def decode(self, inference: Inference) -> dict[str, Result]:
        return {
            # A recording keeps the input's `roi` but not `sampled`, so it maps boxes as stock does.
            "plain NMS": create_recording("", *inference).decode(self._without_voting),
            "offset corrected": self._without_voting(*inference),
            "defaults": self.defaults(*inference),
        }


def evaluate_images(model_name: str, device: DeviceScripts) -> dict[float, Row]:
    """Return COCO's box mAP for each threshold and decoding method."""
    model, prepared = load_model(model_name), load_prepared_model(model_name)
    class_count = model.output_shape[0][1] - 4
    samples = [
        sample
        for path in sorted(SHARED.glob("images/*/instances_val2017.json"))
        for sample in datasets.load_dataset(path, None, model.labels, class_count)
    ]
    decoders = {threshold: AblationDecoder(threshold) for threshold in IMAGE_THRESHOLDS}
    soft_nms = {threshold: YoloV8(threshold, nms_sigma=0.1) for threshold in IMAGE_THRESHOLDS}
    evaluators: dict[float, dict[str, Evaluator]] = defaultdict(lambda: defaultdict(Evaluator))

    def evaluate_on_desktop() -> Iterator[Case]:
        """Evaluate the desktop's columns, and yield each image's outputs for the board."""
        for sample in samples:
            img = images.load_image(sample.path)
            inference = run_inference(model, img)
            variants = {
                "letterbox": run_inference(model, ml.Normalization(fit="letterbox")(img)),
                "crop": run_inference(model, ml.Normalization(fit="crop")(img)),
                "prepared": run_inference(prepared, img),
            }
            recording = create_recording(sample.path.stem, *inference)
            for threshold, decoder in decoders.items():
                results = decoder.decode(inference)
                results["Soft-NMS"] = soft_nms[threshold](*inference)
                for column, variant in variants.items():
                    results[column] = decoder.defaults(*variant)
                for column, result in results.items():
                    evaluators[threshold][column].add_image(sample.objects, result)
                options = {"threshold": threshold, "vote": False}
                yield create_decode_case(
                    recording, options=options, stock_threshold=threshold, repeats=0
                )

    case_keys = ((sample, threshold) for sample in samples for threshold in IMAGE_THRESHOLDS)
    reports = (report for _, report in device.run_cases(evaluate_on_desktop()))
    for (sample, threshold), report in zip(case_keys, reports, strict=True):
        for column, implementation in (("stock", "stock"), ("plain NMS on the board", "yolocam")):
            result = [list(map(tuple, boxes)) for boxes in report[implementation]["boxes"]]
            evaluators[threshold][column].add_image(sample.objects, result)
    return {
        threshold: {
            column: evaluator.compute_metrics()[0]["mAP"] for column, evaluator in columns.items()
        }
        for threshold, columns in evaluators.items()
    }


def evaluate_clip(model_name: str, prepared_size: Size, clip: Clip) -> Row:
    """Return the person AP of a model as exported, and prepared at `prepared_size`."""
    model, prepared = load_model(model_name), load_prepared_model(model_name, prepared_size)
    decoder, prepared_label = AblationDecoder(CLIP_THRESHOLD), format_prepared_label(prepared_size)
    results: dict[str, list[Result]] = defaultdict(list)
    for frame in clip.read_frames():
        for column, result in decoder.decode(run_inference(model, frame)).items():
            results[column].append(result)
        results[prepared_label].append(prepared.predict([frame], callback=decoder.defaults))
    return {
        column: clip.compute_person_ap(frame_results) for column, frame_results in results.items()
    }


def evaluate_task(model_name: str, task: str) -> Row:
    """Return COCO's keypoint or mask AP of a model as exported, and prepared."""
    postprocessor_name, annotation_file = TASKS[task]
    annotation_path = SHARED / "images/coco_val_mini79" / annotation_file
    dataset = datasets.load_dataset(annotation_path, None, None, 0, task=task)
    models = {"defaults": load_model(model_name), "prepared": load_prepared_model(model_name)}
    row = {}
    for column, model in models.items():
        model.postprocess = get_postprocessor_class(postprocessor_name)(TASK_THRESHOLD)
        metric = measures.select_measure(task, dataset, COCO_KEYPOINT_COUNT) or measures.BOXES
        evaluator = Evaluator(metric)
        for sample in dataset:
            img = images.load_image(sample.path)
            evaluator.add_image(sample.objects, model.predict([img]), (img.width(), img.height()))
        row[column] = evaluator.compute_metrics()[0]["mAP"]
    return row


def print_row(label: str, row: Row) -> None:
    cells = ", ".join(f"{column} {100 * ap:.1f}" for column, ap in row.items())
    print(f"{label}: {cells}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    board.add_target_arguments(parser)
    add_fast_option(parser)
    parser.add_argument(
        "--only", choices=SECTIONS, nargs="+", default=SECTIONS, help="the sections to run"
    )
    arguments = parser.parse_args()
    require_shared_directory()
    uml.fast |= arguments.fast
    if "images" in arguments.only:
        device = DeviceScripts(board.Target.from_arguments(arguments))
        with board.exit_on_error():
            for name in PREPARED_SIZES:
                for threshold, row in evaluate_images(name, device).items():
                    print_row(f"{name} at {threshold}", row)
    if "clips" in arguments.only:
        for name, sizes in PREPARED_SIZES.items():
            for size in filter(None, sizes):
                for clip in map(Clip, CLIP_NAMES):
                    print_row(f"{name} on {clip.name}", evaluate_clip(name, size, clip))
    if "tasks" in arguments.only:
        for name, task in MODEL_TASKS.items():
            print_row(f"{name}, keypoint or mask AP", evaluate_task(name, task))


if __name__ == "__main__":
    main()
