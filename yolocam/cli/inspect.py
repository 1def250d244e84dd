"""`yolocam inspect`: a model's tensors, output layout, board compatibility and example script."""

import argparse
import textwrap
from collections.abc import Sequence

import numpy

from ml import Model
from ml.labels import get_labels_path
from yolocam.boards import BOARDS, Board, requirements
from yolocam.cli.detector_options import create_detector
from yolocam.errors import CommandError
from yolocam.model.detector import Detector, ModelFile
from yolocam.model.output_layout import DecodedOutputs, OutputLayout, RawOutputs
from yolocam.model.postprocessors import POSTPROCESSORS
from yolocam.prepare.compatibility import CompatibilityReport
from yolocam.prepare.labels import encode_labels

_LINE_WIDTH = 100
_TITLE_WIDTH = 10
_TENSOR_PROPERTIES = ("shape", "dtype", "scale", "zero_point")
_DEFAULT_POSE_KEYWORDS = {"kpt_shape": (17, 3), "num_classes": 1}  # The example omits these.
_UNITS_DESCRIPTIONS = {
    "pixels": "in pixels",
    "normalized": "normalized",
    None: "in units inferred from each frame",
}


def _print_row(title: str, text: str) -> None:
    title, indent = title.ljust(_TITLE_WIDTH), " " * _TITLE_WIDTH
    print(textwrap.fill(text, _LINE_WIDTH, initial_indent=title, subsequent_indent=indent))


def _print_tensors(model: Model) -> None:
    for direction in ("input", "output"):
        columns = (getattr(model, f"{direction}_{name}") for name in _TENSOR_PROPERTIES)
        for index, (shape, dtype, scale, zero_point) in enumerate(zip(*columns, strict=True)):
            quantization = "" if dtype == "f" else f", scale {scale:.7g}, zero point {zero_point}"
            _print_row(f"{direction} {index}", f"{shape} {numpy.dtype(dtype)}{quantization}")


def _print_model_file(model_file: ModelFile) -> None:
    _print_row("model", f"{model_file.path.name}, {model_file.model.len:,} bytes")
    if version := model_file.metadata.get("version"):
        _print_row("export", f"Ultralytics {version}")
    _print_tensors(model_file.model)
    if labels := model_file.labels:
        source = "the .txt file" if model_file.has_labels_file else "its metadata (--write-labels)"
        _print_row("labels", f"{len(labels)}, from {source}: {', '.join(labels)}")
    else:
        _print_row("labels", "none")


def _format_layout(layout: OutputLayout) -> str:
    text = f"{layout.format_name}, {layout.anchor_count} "
    if layout.needs_nms:
        text += f"anchors, {layout.class_count} class(es)"
    else:
        text += "rows of corners, score and class"
    outputs = layout.outputs
    if isinstance(outputs, RawOutputs):
        encoding = "DFL bins" if outputs.has_dfl_bins else "distances"
        return f"{text}; boxes as {encoding} from each cell"
    text += f", a row for each {'anchor' if outputs.scores.is_channels_last else 'channel'}"
    box_index, score_index = outputs.boxes.output_index, outputs.scores.output_index
    if box_index != score_index:
        text += f"; boxes in output {box_index}, scores in output {score_index}"
    encoding = "corners" if outputs.has_corner_boxes else "coordinates"
    return f"{text}; {encoding} {_UNITS_DESCRIPTIONS[outputs.units]}"


def _format_precision(outputs: DecodedOutputs) -> str:
    box_step, score_step = outputs.boxes.quantization_step, outputs.scores.quantization_step
    boxes = "float boxes" if box_step is None else f"boxes in steps of {box_step:.3g} input pixels"
    scores = "float scores" if score_step is None else f"scores in steps of {score_step:.3g}"
    return f"{boxes}; {scores}"


def _print_decoding(detector: Detector) -> None:
    _print_row("task", f"{detector.task}, from {detector.task_source}")
    _print_row("layout", _format_layout(detector.layout))
    if isinstance(detector.layout.outputs, DecodedOutputs):
        _print_row("precision", _format_precision(detector.layout.outputs))
    _print_row("decodes", "yes")


def _print_compatibility(model_file: ModelFile, arguments: argparse.Namespace) -> str | None:
    """Print whether each selected board runs the model. If none does, return the reason."""
    boards: Sequence[Board] = [arguments.board] if arguments.board else BOARDS
    compatibility = CompatibilityReport(model_file.path, arguments.kpt_shape)
    model_requirements = compatibility.requirements
    load_errors = "; ".join(model_requirements.load_errors)
    _print_row("loads", f"no: {load_errors}" if load_errors else "yes")
    if not load_errors:
        _print_row("arena", f"about {requirements.format_size(model_requirements.arena_bytes)}")
    _print_row("prepare", compatibility.describe_changes())
    print(f"\n{'board':14}runs as it is")
    results = [requirements.check_compatibility(model_requirements, board) for board in boards]
    for board, (is_compatible, details) in zip(boards, results, strict=True):
        prepare_command = None if is_compatible else compatibility.suggest_prepare_command(board)
        suggestion = f"; use {prepare_command}" if prepare_command else ""
        print(f"{board.name:14}{'yes' if is_compatible else 'no':5}{details}{suggestion}")
    if any(result.can_run for result in results):
        return None
    if len(boards) > 1:
        return f"the unmodified model runs on no camera: {load_errors or 'it is too large'}"
    reason = load_errors or results[0].text
    return f"the unmodified model cannot run on the {boards[0].name}: {reason}"


def _format_example_script(detector: Detector) -> str:
    class_name, file_name = detector.postprocessor_name, detector.model_file.path.name
    keywords = "".join(
        f", {name}={value!r}"
        for name, value in detector.postprocessor_keywords.items()
        if _DEFAULT_POSE_KEYWORDS.get(name) != value
    )
    return (
        "import ml\n"
        f"from ml.postprocessing.{POSTPROCESSORS[class_name].module} import {class_name}\n"
        f"model = ml.Model({file_name!r}, postprocess={class_name}(threshold=0.4{keywords}))\n"
        "result = model.predict([img])"
    )


def _write_labels(model_file: ModelFile) -> None:
    """Write the metadata's class names beside the model. An existing file is never replaced."""
    labels_path = get_labels_path(str(model_file.path))
    if not model_file.metadata_labels:
        raise CommandError(
            f"{model_file.path}: its metadata has no class names; "
            f"write {labels_path} with one name per line"
        )
    if model_file.has_labels_file and model_file.labels == model_file.metadata_labels:
        print(f"\n{labels_path} already has these labels.")
        return
    try:
        content = encode_labels(model_file.metadata_labels)
    except ValueError as error:
        raise CommandError(f"{model_file.path}: {error}") from None
    with open(labels_path, "xb") as file:
        file.write(content)
    print(f"\nWrote {labels_path}: copy it to the camera, beside the model.")


def main(arguments: argparse.Namespace) -> int:
    model_file = ModelFile(arguments.model)
    _print_model_file(model_file)
    try:
        detector = create_detector(model_file, arguments)
    except CommandError:
        _print_row("decodes", "no")
        _print_compatibility(model_file, arguments)  # `prepare` may be able to repair the model.
        raise
    _print_decoding(detector)
    incompatibility = _print_compatibility(model_file, arguments)
    print(f"\nIn a {'desktop' if incompatibility else 'camera'} script:\n")
    print(textwrap.indent(_format_example_script(detector), "    "))
    if arguments.write_labels:
        _write_labels(model_file)
    if incompatibility:
        raise CommandError(f"{model_file.path}: {incompatibility}")
    return 0
