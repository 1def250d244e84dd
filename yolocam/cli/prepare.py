"""`yolocam prepare`: rewrite an export so that a camera loads it and runs it faster."""

import argparse
from pathlib import Path

from uml.reader import parse_model

from ml.labels import get_labels_path
from yolocam import outputs
from yolocam.boards import AE3, Board
from yolocam.boards.requirements import (
    ModelRequirements,
    check_compatibility,
    get_requirements,
    read_requirements,
)
from yolocam.errors import CommandError
from yolocam.prepare.errors import UnsupportedModelError
from yolocam.prepare.labels import encode_labels
from yolocam.prepare.plan import PreparedModel, find_largest_size, prepare_model
from yolocam.prepare.report import format_comparison, format_deployment_steps
from yolocam.prepare.script import generate_script
from yolocam.prepare.source import load_source
from yolocam.prepare.vela import compile_for_ae3
from yolocam.prepare.verify_network import verify_network
from yolocam.prepare.verify_tail import verify_tail


def main(arguments: argparse.Namespace) -> int:
    source_path: Path = arguments.model
    board: Board = arguments.board
    model_path = arguments.output / source_path.name
    labels_path = model_path.with_name(get_labels_path(model_path.name))
    script_path = model_path.with_name("main.py")
    compiled_path = arguments.output / "vela" / source_path.name
    input_paths = [source_path, source_path.with_name(labels_path.name)]
    try:
        source = load_source(source_path, arguments.kpt_shape)
        class_ids = arguments.classes and source.resolve_class_ids(arguments.classes)
        prepared = prepare_model(source, arguments.size, class_ids)
        prepared_file = parse_model(prepared.serialize())
        files = {
            model_path: prepared_file.data,
            labels_path: encode_labels(prepared.labels),
            script_path: generate_script(source, model_path.name, board).encode(),
        }
        if len({outputs.fold_name(path.name) for path in files}) < 3:
            raise CommandError(f"{source_path.name}: give the model a name that ends in .tflite")
        changed_files = outputs.select_changed(files)
        outputs.check_paths(changed_files, input_paths)  # Before the slow Vela and verification.
        compiled = compile_for_ae3(prepared_file.data) if board is AE3 else None
        model = compiled.requirements if compiled else get_requirements(prepared_file)
        _require_compatibility(prepared, model, board)
        head_outputs = verify_network(prepared)
        if source.tail_decodes_boxes:
            verify_tail(source, head_outputs)
    except ValueError as error:
        raise CommandError(f"{source_path}: {error}") from None

    if compiled:
        files[compiled_path] = compiled.data
    outputs.write_files(files, input_paths)
    if not compiled and model_path in changed_files and compiled_path.is_file():
        outputs.remove_unchanged_output(compiled_path)  # It was compiled from the replaced model.
    deployed_path = compiled_path if compiled else model_path
    print(format_comparison(prepared, prepared_file, board, compiled), end="\n\n")
    print(format_deployment_steps(board, model, deployed_path, labels_path, script_path))
    return 0


def _require_compatibility(prepared: PreparedModel, model: ModelRequirements, board: Board) -> None:
    """Reject a model that `board` cannot run, and name the largest input size that it can."""
    if model.load_errors:
        raise UnsupportedModelError(f"even without its tail, {'; '.join(model.load_errors)}")
    can_run, reason = check_compatibility(model, board)
    if can_run:
        return
    measure = _measure_with_vela if board is AE3 else read_requirements
    size = find_largest_size(prepared, board, measure)
    remedy = "the largest that fits is --size {}x{}".format(*size) if size else "no --size helps"
    width, height = prepared.input_size
    raise UnsupportedModelError(
        f"at {width}x{height} the model does not fit the {board.name}: {reason}; {remedy}"
    )


def _measure_with_vela(data: bytes) -> ModelRequirements:
    return compile_for_ae3(data).requirements
